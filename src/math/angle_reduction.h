#pragma once

#include "math/real.h"

namespace lanewise::math {

constexpr double half_pi = 1.5707963267948966;

/// An angle as a whole number of right angles, of which the lowest two bits count, and a rest of
/// at most about half a right angle.
struct Angle {
    Expr right_angles;
    Real rest;
};

/// `function` of the angle `x`, which must not be negative. The rest is accurate to its last bits
/// for any finite `x`. Angles of many thousand turns take a slower path, behind a branch.
Real of_reduced_angle(const Real &x, Real (*function)(const Angle &));

}  // namespace lanewise::math
