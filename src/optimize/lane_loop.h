#pragma once

#include "ir/bindings.h"
#include "ir/statements.h"

#include <map>
#include <optional>

namespace lanewise {

/// The value of each let that is in scope. No two variables have the same name.
using LetValues = std::map<std::string, Expr>;

/// Straight-line vector code, rewritten as a loop that computes one lane in each turn.
struct LaneLoop {
    /// Lets that have to come first. They are also in scope for the code that follows.
    std::vector<Bindings::Binding> prologue;
    /// The original steps, less those lets.
    std::vector<Step> vector_form;
    /// What does the same as `vector_form`.
    Stmt loop;
};

/// `steps` are lets and stores, the last of them a store of `lanes` lanes. `is_stable` says whether
/// a buffer holds the same values whenever it is read.
///
/// The vector code finishes each step for all lanes before the next, and the loop finishes each
/// lane. So the result is empty unless every lane keeps to its own elements of what is stored.
std::optional<LaneLoop> make_lane_loop(const std::vector<Step> &steps, int lanes,
                                       const LetValues &lets,
                                       const std::function<bool(const std::string &)> &is_stable);

/// Where a vector waits in a private array, a bool takes a byte.
Type type_in_array(Type type);

}  // namespace lanewise
