// How the threads of a workgroup agree on something, through shared memory and without atomics.
// Threads that store to a word between the same two barriers all store the same value.
#pragma once

#include "ir/halide.h"

#include <lanewise/passes.h>

#include <functional>

namespace lanewise {

constexpr char vote_buffer[] = "lanewise.votes";

/// Code that the whole workgroup runs before any thread calls `vote_to_leave`.
Stmt open_vote_to_leave(const Stmt &kernel);

Stmt vote_to_leave();

/// A barrier with at least `fences`, after which all threads return if any has voted to leave.
Stmt leave_if_voted(int fences);

/// Code for the whole workgroup that finds the largest `value` of any thread, or zero, and then
/// runs `use` of it. `value` is an int32 variable.
Stmt vote_for_maximum(const Stmt &kernel, const Expr &value,
                      const std::function<Stmt(const Expr &)> &use);

/// Gives the votes of `kernel`, if it has any, their shared memory.
///
/// Needs: sink_into_threads.
/// Guarantees: where the API allows one shared allocation, the votes extend the kernel's own.
Stmt allocate_votes(const Stmt &kernel, const ControlFeatures &features);

}  // namespace lanewise
