#include "memory/realigned_store.h"

#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/statements.h"
#include "ir/subwords.h"

namespace lanewise {

RealignedStore::RealignedStore(BufferRef buffer, const Layout &layout, Expr first, Expr values)
    : buffer_(std::move(buffer)), layout_(layout), first_(std::move(first)),
      values_(std::move(values)), word_count_(layout.words_in(values_.type().lanes())),
      chunk_words_(layout.words_in(chunk_for(layout, values_.type().lanes()))) {}

int RealignedStore::chunk_for(const Layout &layout, int lanes) {
    return std::min(layout.widest, lanes & -lanes);
}

bool RealignedStore::gains_from_neighbours(const Layout &layout, int lanes) {
    const int words = layout.words_in(chunk_for(layout, lanes));
    if (layout.elements_per_word > 1 && !layout.has_element_access) {
        return words > 0;  // it saves atomics
    }
    return words > 1 && words - 1 + layout.elements_per_word >= 4;
}

RealignedStore::Start RealignedStore::start(Bindings &lets) const {
    if (layout_.elements_per_word == 1) {
        return {first_, Expr()};
    }
    const Field field = Field::in_packed_words(layout_.element, first_, lets);
    return {field.index, field.shift};
}

Expr RealignedStore::words(Bindings &lets) const {
    return lets.bind(as_bits_of(layout_.word.with_lanes(word_count_), values_), buffer_.name);
}

Stmt RealignedStore::aligned() const {
    Bindings lets;
    const Expr word = divided_by(first_, layout_.elements_per_word);
    const Stmt stores = store_chunks(words(lets), word, 0, word_count_ / chunk_words_);
    return lets.wrap(stores);
}

Stmt RealignedStore::alone() const {
    Bindings lets;
    const Expr own = words(lets);
    if (word_count_ == 1 && layout_.has_byte_pairs) {
        return lets.wrap(store_word_in_pairs(own));
    }
    const Start at = start(lets);
    const int skipped = at.shift.defined() ? 1 : 0, count = word_count_ - skipped;
    std::vector<Stmt> stores;
    if (count > 0) {
        const Expr whole = skipped == 0
                               ? own
                               : lets.bind(funnel_left(lanes_from(own, 1, count),
                                                       lanes_from(own, 0, count), at.shift));
        for (int i = 0; i < count; i++) {
            stores.push_back(make_store(buffer_, lane_of(whole, i), plus(at.word, skipped + i)));
        }
    }
    if (at.shift.defined()) {
        stores.push_back(store_end_elements(at, own));
    }
    return lets.wrap(sequence(stores));
}

Stmt RealignedStore::with_neighbours(Stmt &chunks) const {
    Bindings lets;
    const bool is_narrow = layout_.elements_per_word > 1;
    const Expr own = words(lets);

    // The first thread of a subgroup never follows, so the last one can ask it too.
    const Expr thread = lets.bind(make_intrinsic(Intrinsic::ThreadInSubgroup, UInt(32), {}));
    const Expr last = lets.bind(make_intrinsic(Intrinsic::SubgroupSize, UInt(32), {}) - 1);
    const Expr previous = lets.bind(max(thread, 1) - 1);
    const auto from_previous = [&](const Expr &value) {
        return lets.bind(
            make_intrinsic(Intrinsic::SubgroupShuffle, value.type(), {value, previous}));
    };
    const auto holds_in = [&](const Expr &condition, const Expr &other) {
        return lets.bind(make_intrinsic(Intrinsic::HoldsInThread, Bool(), {condition, other}));
    };
    const Expr is_active = holds_in(const_true(), previous);
    const Expr follows =
        lets.bind(is_active && from_previous(first_) + values_.type().lanes() == first_);
    const Expr is_followed = holds_in(follows, (thread + 1) & last);

    // The first chunk starts among the last elements of the thread before.
    const int borrowed = chunk_words_ - (is_narrow ? 0 : 1);
    const Expr before = from_previous(lanes_from(own, word_count_ - borrowed, borrowed));
    Expr window = concat({before, own});
    if (is_narrow) {
        const Field chunk_start = Field::in_packed_words(layout_.element, 0 - first_, lets);
        window = skip_lanes(window, chunk_start.index, chunk_words_, lets);
        window = lets.bind(funnel_right(lanes_from(window, 1, word_count_),
                                        lanes_from(window, 0, word_count_), chunk_start.shift));
    } else {
        window = skip_lanes(window, lets.bind(~first_), chunk_words_, lets);
    }

    const Expr word = lets.bind(divided_by(first_, layout_.elements_per_word));
    chunks = Block::make(IfThenElse::make(follows, store_chunks(window, word, 0, 1)),
                         store_chunks(window, word, 1, word_count_ / chunk_words_));
    return lets.wrap(Block::make(chunks, IfThenElse::make(!(follows && is_followed), alone())));
}

/// Chunk zero is the one that holds `first_word`.
Stmt RealignedStore::store_chunks(const Expr &words, const Expr &first_word, int first_chunk,
                                  int end) const {
    std::vector<Stmt> stores;
    for (int chunk = first_chunk; chunk < end; chunk++) {
        const Expr cell = plus(divided_by(first_word, chunk_words_), chunk);
        stores.push_back(
            make_store(buffer_, lanes_from(words, chunk * chunk_words_, chunk_words_),
                       chunk_words_ == 1 ? cell : VectorIndex{cell, chunk_words_}.make(), {},
                       {chunk_words_, 0}));
    }
    return sequence(stores);
}

/// Four bytes, in two or three stores.
Stmt RealignedStore::store_word_in_pairs(const Expr &word) const {
    const auto byte = [&](int i) {
        return make_store(buffer_, as_bits_of(layout_.element, cast<uint8_t>(word >> (8 * i))),
                          plus(first_, i));
    };
    const auto pair = [&](int i) {
        return make_store(buffer_, cast<uint16_t>(word >> (8 * i)),
                          plus(divided_by(first_, 2), (i + 1) / 2));
    };
    return IfThenElse::make((first_ & 1) == 0, Block::make(pair(0), pair(2)),
                            Block::make({byte(0), pair(1), byte(3)}));
}

/// The elements in the first and the last word. Between them they make one word's worth.
Stmt RealignedStore::store_end_elements(const Start &start, const Expr &words) const {
    Bindings lets;
    const Expr first = lets.bind(lane_of(words, 0));
    const Expr last = lets.bind(lane_of(words, word_count_ - 1));
    if (!layout_.has_element_access) {
        const Expr head = lets.bind(make_const(UInt(32), ~0U) << start.shift, "mask");
        const Stmt tail = store_bits(buffer_, plus(start.word, word_count_), ~head,
                                     funnel_left(make_zero(UInt(32)), last, start.shift));
        return lets.wrap(Block::make(store_bits(buffer_, start.word, head, first << start.shift),
                                     IfThenElse::make(start.shift != 0, tail)));
    }
    const int bits = layout_.element.bits();
    const int to_last_word = values_.type().lanes() - layout_.elements_per_word;
    std::vector<Stmt> stores;
    for (int i = 0; i < layout_.elements_per_word; i++) {
        Expr word = first, offset = i;
        if (i > 0 && word_count_ > 1) {
            const Expr in_first = lets.bind(start.shift < 32 - i * bits);
            word = select(in_first, first, last);
            offset = select(in_first, i, to_last_word + i);
        }
        const Expr element = cast(UInt(bits), i == 0 ? word : word >> (i * bits));
        stores.push_back(
            make_store(buffer_, as_bits_of(layout_.element, element), first_ + offset));
    }
    return lets.wrap(sequence(stores));
}

bool is_worth_realigning(const Layout &layout, int count, int alignment) {
    if (count < layout.narrowest || layout.narrowest == layout.widest) {
        // A shared array of words still needs its narrow elements shifted into place.
        return count >= layout.narrowest && alignment < layout.narrowest;
    }
    const int chunk = RealignedStore::chunk_for(layout, count & -layout.narrowest);
    const bool needs_atomics = alignment < layout.narrowest && !layout.has_element_access;
    return needs_atomics || chunk >= 4 * alignment;
}

std::set<std::string> buffers_written_once(const Stmt &kernel) {
    const std::string func = func_of_kernel(kernel);
    std::set<std::string> names;
    if (!kernel.as<For>() || !starts_with(kernel.as<For>()->name, func + ".s0.")) {
        return names;
    }
    for (const DeviceBuffer &buffer : find_kernel_memory(kernel).buffers) {
        if (!buffer.read && (buffer.name == func || starts_with(buffer.name, func + "."))) {
            names.insert(buffer.name);
        }
    }
    return names;
}

}  // namespace lanewise
