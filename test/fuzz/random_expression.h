#pragma once

#include "fuzz/fuzzer.h"
#include "fuzz/script.h"

namespace lanewise::test {

/// What an expression may be made of.
struct Vocabulary {
    /// The simplest first.
    std::vector<Type> types;

    /// Gives a load, a parameter or a coordinate, of any of those types.
    std::function<Term()> leaf;

    /// Gives a condition that is always true, though Halide can't prove it.
    std::function<Term()> truth;
};

/// An expression of `type`, at most `depth` operations deep, whose value Halide defines to the bit.
/// A float is a multiple of 1/64 within 256 of zero, as the leaves have to be, so that no
/// reordering of the arithmetic can round.
Term random_expression(Choices &choices, const Vocabulary &vocabulary, Type type, int depth);

/// A cast that is defined for every value, and keeps floats as above.
Term convert(Type type, const Term &term);

/// Halide leaves the overflow of int32 and int64 undefined. This takes such a value to 16 bits,
/// and leaves other types alone.
Term tame(const Term &term);

}  // namespace lanewise::test
