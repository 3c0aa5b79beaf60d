#pragma once

#include "math/real.h"

namespace lanewise::math {

constexpr double half_pi = 1.5707963267948966;

/// An angle as a whole number of right angles, a uint32 of which the lowest two bits count, and a
/// rest of at most about half a right angle.
struct Angle {
    Expr right_angles;
    Real rest;
};

/// The arguments that a periodic function has to be right for.
enum class Angles {
    Any,       ///< Large ones take a slower path, behind a branch.
    Moderate,  ///< Those of up to `largest_moderate_angle` in size, and NaN.
    Large,     ///< The rest.
};

double largest_moderate_angle(Type type);

/// `function` of the angle `x`, which must not be negative. The rest is accurate to its last bits
/// for any finite `x`.
Real of_reduced_angle(const Real &x, Angles angles, Real (*function)(const Angle &));

}  // namespace lanewise::math
