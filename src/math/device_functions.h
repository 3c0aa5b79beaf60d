#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Whether `call` is one of the float32 functions that every API has a rough version of.
bool is_device_function(const Call *call);

/// The device's own version of such a call, for `fast_math`. A few guards give Halide's result
/// where a device's would be undefined, or a NaN for an ordinary argument.
Expr device_function(const Call *call, const std::vector<Expr> &args);

}  // namespace lanewise
