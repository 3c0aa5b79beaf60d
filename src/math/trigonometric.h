#pragma once

#include "math/angle_reduction.h"

// docs/operations.md states the error of each function.
namespace lanewise::math {

Real sin(const Real &x, Angles angles);
Real cos(const Real &x, Angles angles);
Real tan(const Real &x, Angles angles);
Real asin(const Real &x);
Real acos(const Real &x);
Real atan(const Real &x);
Real atan2(const Real &y, const Real &x);

}  // namespace lanewise::math
