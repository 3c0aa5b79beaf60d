#pragma once

#include "ir/bindings.h"
#include "ir/forms.h"

namespace lanewise {

/// Where an element lies in an array of words. An 8- or 16-bit element shares its word with others.
struct Field {
    Type element;
    Type word;
    Expr index;  ///< Of the word.
    Expr shift;  ///< Of the element within it, in bits. Undefined if the element fills the word.

    /// Element number `index` of an array of uint32s that are packed with `element`s.
    static Field in_packed_words(Type element, const Expr &index, Bindings &lets);

    /// The element, given the value of its word.
    Expr extract(const Expr &from) const;

    /// The word `into`, with `value` in the element's place.
    Expr insert(const Expr &into, const Expr &value) const;

    /// `loop`, which updates this element, as a loop that swaps the whole word.
    CompareAndSwapLoop swap_word(const CompareAndSwapLoop &loop) const;
};

/// `value` as `type`, which has the same bits in all, or else is a wider or narrower integer.
Expr as_bits_of(Type type, const Expr &value);

/// A narrow scalar in the low bits of a uint32, with zeros above it.
Expr zero_extended_bits(const Expr &value);

/// `index` divided by the power of two `size`, rounded down.
Expr divided_by(const Expr &index, int size);

}  // namespace lanewise
