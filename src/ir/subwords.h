#pragma once

#include "ir/bindings.h"
#include "ir/forms.h"
#include "ir/nodes.h"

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

/// The bits of the words `high:low`, moved down by `shift`, which may be zero: the low word.
Expr funnel_right(const Expr &high, const Expr &low, const Expr &shift);

/// The same, moved up: the high word.
Expr funnel_left(const Expr &high, const Expr &low, const Expr &shift);

/// `words` without its first `skipped % choices` lanes, and cut to the length that the most would
/// leave. `choices` is a power of two. It takes one Select for each bit, and no array.
Expr skip_lanes(const Expr &words, const Expr &skipped, int choices, Bindings &lets);

/// Sets the part `mask` of a word to `bits`, by atomics, since other threads may own the rest.
Stmt store_bits(const BufferRef &buffer, const Expr &index, const Expr &mask, const Expr &bits);

/// `index + offset`, folded if it can be.
Expr plus(const Expr &index, int offset);

/// `index` divided by the power of two `size`, rounded down.
Expr divided_by(const Expr &index, int size);

}  // namespace lanewise
