#pragma once

#include "ir/halide.h"

namespace lanewise::metal {

/// The text of the operation `e`, which touches no memory. Each of `operands` is the text of one of
/// `operands_of(e)`: a name or a literal, which may be used twice and needs no parentheses.
std::string print_operation(const Expr &e, const std::vector<std::string> &operands);

}  // namespace lanewise::metal
