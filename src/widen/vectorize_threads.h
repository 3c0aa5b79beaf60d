#pragma once

#include "widen/thread_grid.h"

namespace lanewise {

/// The threads of one block that become lanes.
struct Neighbours {
    int count;
    Expr first_thread;  ///< In x. It is a multiple of `count`.
    Expr shared_copy;   ///< Which copy of each shared array their block has.
};

/// How an access of the original threads comes out as a vector.
struct WidenedAccess {
    enum class Kind {
        Uniform,  ///< All threads have the same address.
        Dense,    ///< Their addresses are close together, and a known distance apart.
        Strided,  ///< They are far apart.
        LookUp,   ///< They depend on data alone.
        Gather,   ///< They are probably close together, but it is not known where.
    };
    Kind kind;
    bool is_store;
    bool is_shared;
    int bytes;          ///< That one original thread accesses.
    double step_bytes;  ///< From one original thread to the next. For a gather, it is a guess.
    int known_bytes;    ///< The first address is known modulo this power of two.
    double weight;      ///< How often it runs, roughly.
};

struct VectorizedThreads {
    Stmt body;
    std::string obstacle;  ///< If there is one, `body` is of no use.

    std::vector<WidenedAccess> accesses;
    int operations = 0;      ///< That differ between the original threads, for one of them.
    double work = 0;         ///< The same, weighted as accesses are.
    int function_lanes = 0;  ///< The most with which one of them calls a function such as `pow`.
    int private_words = 0;   ///< Of one original thread.
};

/// Rewrites `body`, which one thread of `grid` runs, so that it does the work of `neighbours`.
///
/// A value that differs between them becomes a vector: one thread's lanes after another's. An index
/// is kept as a LanePattern for as long as possible, so that it ends up as a Ramp. A branch that
/// parts the threads becomes a mask on the accesses inside it. A private array gets each of its
/// elements once for each thread.
///
/// `alignments`, of the free variables, only go into the list of accesses.
///
/// Needs: no obstacle that `find_obstacle` knows; unique names.
VectorizedThreads vectorize_threads(
    const Stmt &body, const ThreadGrid &grid, const Neighbours &neighbours,
    const Scope<ModulusRemainder> &alignments = Scope<ModulusRemainder>::empty_scope());

}  // namespace lanewise
