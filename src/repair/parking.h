// Decides which exits park an invocation. barriers.h explains the word.
#pragma once

#include "repair/call_graph.h"
#include "repair/tree.h"

namespace lanewise::repairing {

/// Sets `parks` on the exits that the divergent branches at these offsets decide.
///
/// If such a branch has barriers in one arm, `if (c) { A } else { B }` first becomes
/// `{ if (!c) { B; exit; } A }`, which is how optimizers' early returns come back.
void choose_parking_exits(Editor &editor, FunctionTree &tree, const CallGraph &calls,
                          const std::set<uint32_t> &divergent_branches);

/// Sets `parks_for` and `parked_before` on each item. It also parks at each exit that would carry a
/// parked invocation past the place where it has to resume.
void mark_parked_code(FunctionTree &tree);

/// Throws Unrepairable for a loop with a barrier whose every exit parks.
void require_uniform_loops(FunctionTree &tree, const CallGraph &calls);

}  // namespace lanewise::repairing
