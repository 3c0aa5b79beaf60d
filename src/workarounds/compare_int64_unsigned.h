#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Orders int64 values by comparing them as uint64, with their sign bits flipped. lavapipe 22.3
/// takes a sign-extended negative value to be greater than a constant.
///
/// Guarantees: no LT, LE, GT or GE has int64 operands.
Stmt compare_int64_unsigned(const Stmt &kernel);

void verify_no_signed_int64_comparisons(const Stmt &kernel);

}  // namespace lanewise
