#pragma once

#include "math/real.h"

// docs/operations.md states the error of each function.
namespace lanewise::math {

Real sin(const Real &x);
Real cos(const Real &x);
Real tan(const Real &x);
Real asin(const Real &x);
Real acos(const Real &x);
Real atan(const Real &x);
Real atan2(const Real &y, const Real &x);

}  // namespace lanewise::math
