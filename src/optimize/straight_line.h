#pragma once

#include "ir/bindings.h"

#include <variant>

namespace lanewise {

/// A step of straight-line code: a let that holds for all later steps, or a statement.
using Step = std::variant<Bindings::Binding, Stmt>;

/// The statement that takes `steps` in order. The last must be a statement.
Stmt assemble(const std::vector<Step> &steps);

}  // namespace lanewise
