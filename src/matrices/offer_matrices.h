#pragma once

#include "diagnose/halide_lowering.h"

namespace lanewise {

/// For each Func that is a sum of products, why it gets no cooperative matrices.
using MatrixObstacles = std::map<std::string, std::string>;

/// Whether `offer_matrices` may have work in `pipeline`, which Halide has lowered from `funcs`. It
/// is quick, and notes the obstacles that it sees.
bool may_use_matrices(const Stmt &pipeline, const Environment &funcs, MatrixObstacles &obstacles);

/// Gives each kernel that computes a matrix product a second way to do that, for the devices that
/// have cooperative matrices:
///
///     if (lanewise_has_matrices(...)) {
///         the block computes all of its sums together (see tiles.h)
///         for each band of rows: the consumer, as it is scheduled, for the sums in that band
///     } else {
///         the product and the consumer, as they are scheduled
///     }
///
/// So the schedule decides a block's part of the product and its threads, and the rest of the
/// product's own schedule matters only without matrices.
///
/// Needs: a pipeline from `HalideLowering::lower_to_loops`, and `is_candidate` to tell its kernels
/// for a device API that has matrices.
Stmt offer_matrices(const Stmt &pipeline, const Environment &funcs,
                    const std::function<bool(const For *)> &is_candidate,
                    MatrixObstacles &obstacles);

/// Halide copies that condition to the host, where it works out how much shared memory a kernel's
/// Funcs need. They are all in the second arm, so this makes it false there.
Stmt without_matrices_on_the_host(const Stmt &pipeline);

}  // namespace lanewise
