#pragma once

#include "ir/halide.h"

#include <set>

namespace lanewise {

/// The Funcs whose updates have no reduction variable on a GPU loop. Halide lets no two threads
/// update one element of such a Func, even if it is marked `atomic()` so as to be vectorized.
std::set<std::string> find_race_free_funcs(const std::vector<Function> &outputs);

/// Turns the atomic updates of those Funcs into plain ones, a lane at a time.
Stmt remove_needless_atomics(const Stmt &kernel, const std::set<std::string> &race_free);

}  // namespace lanewise
