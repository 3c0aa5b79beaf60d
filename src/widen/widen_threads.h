#pragma once

#include "device/profile.h"
#include "ir/bindings.h"

namespace lanewise {

/// What `widen_threads` did.
struct Widening {
    /// The threads of the schedule whose work one thread does.
    int width = 1;
    /// If that is one, why.
    std::string obstacle;
};

/// What the pass needs to know of the pipeline around a kernel.
struct Surroundings {
    const Scope<Expr> &host_lets;  ///< The value of a loop variable is undefined.
    /// What holds for those lets if images start, end and step at round numbers.
    const Scope<ModulusRemainder> &likely_alignments;
    const std::set<std::string> &race_free;
};

/// Lets each thread do the work of several neighbours in x, as one vector.
///
/// A block keeps its shape, and so does the work of several of the schedule's blocks. That holds
/// for the blocks in the steady state, where no clamp, guard or shifted tail has any effect. The
/// blocks at the edges run the kernel as it was, after the wide ones in the grid:
///
///     the schedule's blocks    | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 |     steady: 1 to 8
///     the new ones             |   (0) 1 2 3   |    4 5 6 7    | 8 (9) |  0  |  9  |
///
/// The host works out the steady range for each launch. It leaves the range empty for a grid so
/// small that the device needs all of its threads.
///
/// Every lane evaluates the expressions that its thread would have, in the same order, so one run
/// of the new kernel is one possible run of the old.
///
/// Needs: the kernel as Halide made it, with 32-bit indices. `host` goes around the result.
/// It is an optimization, and leaves alone what `find_obstacle` and `choose_width` object to.
Stmt widen_threads(const Stmt &kernel, const DeviceProfile &device, const Surroundings &around,
                   Bindings &host, Widening &outcome);

}  // namespace lanewise
