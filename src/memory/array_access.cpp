#include "memory/array_access.h"

#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/nodes.h"
#include "ir/subwords.h"

#include <algorithm>
#include <map>

namespace lanewise {
namespace {

Expr word_constant(uint32_t value) {
    return make_const(UInt(32), value);
}

Expr plus(const Expr &index, int offset) {
    if (const std::optional<int64_t> constant = as_const_int(index)) {
        return make_const(Int(32), *constant + offset);
    }
    return offset == 0 ? index : Add::make(index, offset);
}

/// Moves the bits of `high:low` down by `shift`, which may be zero, and keeps the low word.
Expr funnel_right(const Expr &high, const Expr &low, const Expr &shift) {
    return (low >> shift) | ((high << word_constant(1)) << (word_constant(31) - shift));
}

/// Moves the bits of `high:low` up by `shift`, which may be zero, and keeps the high word.
Expr funnel_left(const Expr &high, const Expr &low, const Expr &shift) {
    return (high << shift) | ((low >> word_constant(1)) >> (word_constant(31) - shift));
}

}  // namespace

Expr ArrayAccess::load(const Cluster &cluster, LowBits root) {
    const Aligned aligned = align(cluster, root);
    const int lanes = static_cast<int>(cluster.offsets.size());
    const auto [lowest, highest] =
        std::minmax_element(cluster.offsets.begin(), cluster.offsets.end());
    const int words_spanned = (*highest - *lowest) / layout_.narrowest + 1;

    if (aligned.alignment >= layout_.narrowest &&
        (!layout_.has_element_access || words_spanned < lanes)) {
        return load_aligned(aligned);
    }
    if (words_spanned + 1 < lanes) {
        return load_shifted(cluster.root, cluster.offsets);
    }
    std::vector<Expr> elements;
    elements.reserve(lanes);
    for (const int offset : cluster.offsets) {
        elements.push_back(load_element(plus(cluster.root, offset)));
    }
    return concat(elements);
}

ArrayAccess::Aligned ArrayAccess::align(const Cluster &cluster, LowBits root) const {
    Aligned aligned{cluster.root, std::min(layout_.widest, 1 << root.count), cluster.offsets};
    for (int &position : aligned.positions) {
        position += static_cast<int>(root.value) % aligned.alignment;
    }
    return aligned;
}

/// Chunks differ by a constant that is added last, where a driver can fold it into the access.
Expr ArrayAccess::chunk_index(const Aligned &aligned, const Chunk &chunk) {
    Expr origin = divided_by(aligned.root, aligned.alignment);
    if (const int per_block = aligned.alignment / chunk.size; per_block > 1) {
        origin = is_const(origin) ? simplify(origin * per_block) : origin * per_block;
    }
    const Expr index = plus(origin, chunk.start / chunk.size);
    const int words = layout_.words_in(chunk.size);
    return words == 1 ? index : VectorIndex{index, words}.make();
}

Expr ArrayAccess::load_aligned(const Aligned &aligned) {
    const std::vector<Chunk> chunks =
        plan_loads(aligned.positions, layout_.narrowest, aligned.alignment);
    std::vector<Expr> loads;
    std::map<int, int> first_lane_at;
    int lanes = 0;
    for (const Chunk &chunk : chunks) {
        const Type words = layout_.word.with_lanes(layout_.words_in(chunk.size));
        loads.push_back(as_bits_of(layout_.element.with_lanes(chunk.size),
                                   load_words(words, chunk_index(aligned, chunk))));
        first_lane_at[chunk.start] = lanes;
        lanes += chunk.size;
    }
    std::vector<int> picks;
    for (const int position : aligned.positions) {
        const auto [start, first_lane] = *std::prev(first_lane_at.upper_bound(position));
        picks.push_back(first_lane + position - start);
    }
    return lanes == 1 && picks.size() == 1 ? loads[0] : Shuffle::make(loads, picks);
}

/// Narrow elements of unknown alignment: the words that hold them, shifted into line.
Expr ArrayAccess::load_shifted(const Expr &root, const std::vector<int> &offsets) {
    const auto [lowest, highest] = std::minmax_element(offsets.begin(), offsets.end());
    const int count = (*highest - *lowest) / layout_.narrowest + 1;
    const Field first = field_at(plus(root, *lowest));
    std::vector<Expr> words;
    words.reserve(count + 1);
    for (int i = 0; i < count; i++) {
        words.push_back(lets_.bind(load_words(first.word, plus(first.index, i)), buffer_.name));
    }
    // Not simply the next word, which may lie past the end when the shift is zero.
    words.push_back(load_words(first.word, divided_by(plus(root, *highest), layout_.narrowest)));

    const Expr low = concat({words.begin(), words.end() - 1}),
               high = concat({words.begin() + 1, words.end()});
    const Expr lined_up = funnel_right(high, low, first.shift);
    std::vector<int> picks = offsets;
    for (int &pick : picks) {
        pick -= *lowest;
    }
    return Shuffle::make(
        {as_bits_of(layout_.element.with_lanes(count * layout_.narrowest), lined_up)}, picks);
}

Expr ArrayAccess::load_element(const Expr &index) {
    if (layout_.has_element_access) {
        return load_words(layout_.element, index);
    }
    const Field field = field_at(index);
    return field.extract(load_words(field.word, field.index));
}

Stmt ArrayAccess::store(const Cluster &cluster, LowBits root, const Expr &values) {
    // Of several lanes with one address, the last wins.
    std::map<int, int> lane_at;
    for (size_t i = 0; i < cluster.offsets.size(); i++) {
        lane_at[cluster.offsets[i]] = cluster.first_lane + static_cast<int>(i);
    }
    Cluster sorted{cluster.root, cluster.bits, {}, 0};
    std::vector<int> lanes;
    for (const auto &[offset, lane] : lane_at) {
        sorted.offsets.push_back(offset);
        lanes.push_back(lane);
    }

    const Aligned aligned = align(sorted, root);
    if (aligned.alignment >= layout_.narrowest) {
        return store_aligned(aligned, lanes, values);
    }
    std::vector<Stmt> stores;
    size_t stored = 0;
    const int count = static_cast<int>(lanes.size());
    const bool is_dense = sorted.offsets.back() - sorted.offsets.front() + 1 == count;
    if (is_dense && count >= layout_.narrowest * (layout_.has_element_access ? 2 : 1)) {
        stored = align_down(count, layout_.narrowest);
        const std::vector<int> whole_words(lanes.begin(),
                                           lanes.begin() + align_down(count, layout_.narrowest));
        stores.push_back(store_shifted(plus(sorted.root, sorted.offsets[0]),
                                       Shuffle::make({values}, whole_words)));
    }
    for (size_t i = stored; i < lanes.size(); i++) {
        stores.push_back(
            store_element(plus(sorted.root, sorted.offsets[i]), lane_of(values, lanes[i])));
    }
    return Block::make(stores);
}

/// `aligned.positions` ascend, and `lanes` says which lane of `values` goes to each.
Stmt ArrayAccess::store_aligned(const Aligned &aligned, const std::vector<int> &lanes,
                                const Expr &values) {
    struct PartialWord {
        uint32_t mask = 0;
        Expr bits;
    };
    std::map<int, PartialWord> partial_words;
    std::vector<Stmt> stores;
    auto lane = lanes.begin();
    for (const Chunk &chunk : plan_stores(aligned.positions, aligned.alignment)) {
        if (chunk.size >= layout_.narrowest) {
            const Expr elements = chunk.size == 1
                                      ? lane_of(values, *lane)
                                      : Shuffle::make({values}, {lane, lane + chunk.size});
            const Type words = layout_.word.with_lanes(layout_.words_in(chunk.size));
            stores.push_back(store_words(as_bits_of(words, elements), chunk_index(aligned, chunk)));
            lane += chunk.size;
            continue;
        }
        for (int position = chunk.start; position < chunk.start + chunk.size; position++) {
            const Expr value = lane_of(values, *lane++);
            if (layout_.has_element_access) {
                const Expr origin = aligned.root & make_const(Int(32), -aligned.alignment);
                stores.push_back(store_words(value, plus(origin, position)));
                continue;
            }
            const int start = align_down(position, layout_.narrowest);
            const int shift = (position - start) * layout_.element.bits();
            const Expr bits = zero_extended_bits(value) << word_constant(shift);
            PartialWord &word = partial_words[start];
            word.mask |= element_mask() << shift;
            word.bits = word.bits.defined() ? word.bits | bits : bits;
        }
    }
    for (const auto &[start, word] : partial_words) {
        stores.push_back(store_bits(chunk_index(aligned, {start, layout_.narrowest}),
                                    word_constant(word.mask), word.bits));
    }
    return Block::make(stores);
}

/// Whole words of narrow elements, at an index of unknown alignment. All but the two ends are
/// still stored as words.
Stmt ArrayAccess::store_shifted(const Expr &first, const Expr &values) {
    const Field field = field_at(first);
    const int lanes = values.type().lanes(), per_word = layout_.narrowest, count = lanes / per_word;
    const Expr elements = lets_.bind(values, buffer_.name);
    const Expr words = lets_.bind(as_bits_of(UInt(32, count), elements), buffer_.name);

    std::vector<Stmt> stores;
    for (int i = 1; i < count; i++) {
        const Expr word = funnel_left(lane_of(words, i), lane_of(words, i - 1), field.shift);
        stores.push_back(store_words(word, plus(field.index, i)));
    }
    if (layout_.has_element_access) {
        // Between them, the ends hold one word's worth of elements.
        for (int i = 0; i < per_word; i++) {
            const Expr in_head =
                lets_.bind(field.shift < word_constant(32 - i * layout_.element.bits()));
            const int tail = lanes - per_word + i;
            stores.push_back(
                store_words(select(in_head, lane_of(elements, i), lane_of(elements, tail)),
                            first + select(in_head, i, tail)));
        }
        return Block::make(stores);
    }
    const Expr head = lets_.bind(word_constant(~0U) << field.shift, "mask");
    const Expr tail = funnel_left(word_constant(0), lane_of(words, count - 1), field.shift);
    stores.push_back(store_bits(field.index, head, lane_of(words, 0) << field.shift));
    stores.push_back(IfThenElse::make(field.shift != word_constant(0),
                                      store_bits(plus(field.index, count), ~head, tail)));
    return Block::make(stores);
}

Stmt ArrayAccess::store_element(const Expr &index, const Expr &value) {
    if (layout_.has_element_access) {
        return store_words(value, index);
    }
    const Field field = field_at(index);
    return store_bits(field.index, word_constant(element_mask()) << field.shift,
                      zero_extended_bits(value) << field.shift);
}

/// Clears only the bits that end up clear. Halide lets two threads store the same value to one
/// element, and neither may read back anything else in between.
Stmt ArrayAccess::store_bits(const Expr &index, const Expr &mask, const Expr &bits) {
    const Expr word = lets_.bind(index, "word"), set = lets_.bind(bits, "bits");
    return Block::make(
        Evaluate::make(
            make_intrinsic(Intrinsic::AtomicAnd, UInt(32), {buffer_.name, word, ~mask | set})),
        Evaluate::make(make_intrinsic(Intrinsic::AtomicOr, UInt(32), {buffer_.name, word, set})));
}

Field ArrayAccess::field_at(const Expr &index) {
    if (layout_.elements_per_word > 1) {
        return Field::in_packed_words(layout_.element, index, lets_);
    }
    // Atomics work on integers.
    return {layout_.element,
            layout_.word.is_float() ? layout_.word.with_code(Type::UInt) : layout_.word, index,
            Expr()};
}

Expr ArrayAccess::load_words(Type type, const Expr &index) const {
    return make_load(buffer_, type, index, {}, {type.lanes(), 0});
}

Stmt ArrayAccess::store_words(const Expr &value, const Expr &index) const {
    return make_store(buffer_, value, index, {}, {value.type().lanes(), 0});
}

uint32_t ArrayAccess::element_mask() const {
    return (1U << layout_.element.bits()) - 1;
}

}  // namespace lanewise
