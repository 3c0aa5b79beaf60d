#pragma once

#include "portable/api_features.h"

namespace lanewise {

/// The Funcs behind `outputs` that spread no reduction variable over GPU blocks or threads. Each of
/// their elements is updated by one thread, whatever their indices look like after lowering.
std::set<std::string> find_race_free_funcs(const std::vector<Function> &outputs);

/// lower_atomics, for the updates that Halide's code generator for `api` prints correctly.
///
/// Guarantees: the updates of the Funcs in `race_free` are plain stores, one lane after another.
/// Every atomic access has at least 32 bits.
/// Rejects: a contended update that can't be printed, naming the Func and the way out.
Stmt lower_printable_atomics(const Stmt &kernel, const ApiFeatures &api, const Target &target,
                             const std::set<std::string> &race_free);

/// Writes atomic intrinsics and compare-and-swap loops as Halide does.
///
/// Guarantees: an Atomic node holds one Store and nothing else.
Stmt spell_atomics(const Stmt &kernel);

}  // namespace lanewise
