// Halide's types and constants in the Metal Shading Language.
#pragma once

#include "ir/halide.h"

namespace lanewise::metal {

/// Such as "uchar4".
std::string type_name(Type type);

/// The scalar `constant`, with exactly its type and its bits.
std::string literal(const Expr &constant);

/// The bits of `value`, as a `type` of the same size.
std::string as_type(Type type, const std::string &value);

}  // namespace lanewise::metal
