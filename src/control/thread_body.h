#pragma once

#include "ir/halide.h"

#include <functional>

namespace lanewise {

/// Moves the lets, branches and checks between a kernel's GPU loops into the innermost one. Every
/// thread runs them in either place.
///
/// Guarantees: outside the thread body there are only GPU loops, Allocates and Frees, and their
/// extents use no variable that the kernel defines.
/// Rejects: more than one nest of GPU loops.
Stmt sink_into_threads(const Stmt &kernel);

/// Replaces the code that each thread runs.
///
/// Needs: sink_into_threads.
Stmt rewrite_thread_body(const Stmt &kernel, const std::function<Stmt(const Stmt &)> &rewrite);

}  // namespace lanewise
