#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Lets a pipeline take inputs and outputs that are on another device interface. While it runs,
/// each such buffer is replaced by a stand-in on ours, and an output's data then goes back.
///
/// Needs: a pipeline that already calls Lanewise's device interface.
/// Guarantees: a bounds query, or a call with bad arguments, makes no stand-in.
Stmt use_stand_ins(const Stmt &pipeline);

}  // namespace lanewise
