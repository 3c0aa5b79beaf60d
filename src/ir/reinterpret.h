#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Cuts each lane of the unsigned `words` into `count` fields of `bits` bits, least significant
/// first. Each field is a lane of the same type, with the word's higher fields still above it.
Expr unpack_fields(const Expr &words, int bits, int count);

/// Joins each `count` lanes of the unsigned `fields`, which hold `bits` bits and zeros above them,
/// into one lane of the same type, least significant first.
Expr pack_fields(const Expr &fields, int bits, int count);

/// A Reinterpret between element sizes, bool among them, as shifts in the wider size.
Expr expand_reinterpret(const Reinterpret *op);

}  // namespace lanewise
