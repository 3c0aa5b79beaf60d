#pragma once

#include "math/real.h"

// docs/operations.md states the error of each function.
namespace lanewise::math {

Real exp(const Real &x);
Real log(const Real &x);
Real pow(const Real &x, const Real &y);
/// pow(x, y), given `power`, which is pow(|x|, y) wherever that is no special case.
Real pow_from_size(const Real &x, const Real &y, const Real &power);
Real sinh(const Real &x);
Real cosh(const Real &x);
Real tanh(const Real &x);
Real asinh(const Real &x);
Real acosh(const Real &x);
Real atanh(const Real &x);

}  // namespace lanewise::math
