#include "memory/array_access.h"

#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/nodes.h"
#include "ir/subwords.h"
#include "memory/realigned_store.h"

#include <algorithm>
#include <map>

namespace lanewise {
namespace {

Expr word_constant(uint32_t value) {
    return make_const(UInt(32), value);
}

}  // namespace

Expr ArrayAccess::load(const Cluster &cluster, LowBits root, bool reads_blocks) {
    const Aligned aligned = align(cluster, root);
    const int lanes = static_cast<int>(cluster.offsets.size());
    const auto [lowest, highest] =
        std::minmax_element(cluster.offsets.begin(), cluster.offsets.end());
    const int words_spanned = (*highest - *lowest) / layout_.narrowest + 1;

    if (reads_blocks && layout_.word.bits() == 32 && words_spanned >= 4 && words_spanned <= lanes &&
        aligned.alignment <= layout_.narrowest) {
        return load_blocks(cluster.root, cluster.offsets);
    }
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
        (layout_.is_padded ? plan_loads : plan_loads_without_overhang)(
            aligned.positions, layout_.narrowest, aligned.alignment);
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
    return pick_elements(funnel_right(high, low, first.shift), offsets);
}

/// Elements of unknown alignment: the 16-byte blocks that hold them, shifted into line.
Expr ArrayAccess::load_blocks(const Expr &root, const std::vector<int> &offsets) {
    constexpr int block_words = widest_access / 4;
    const auto [lowest, highest] = std::minmax_element(offsets.begin(), offsets.end());
    const int count = (*highest - *lowest) / layout_.narrowest + 1;
    const Field first = field_at(lets_.bind(plus(root, *lowest)));
    const int needed = count + (first.shift.defined() ? 1 : 0);

    // A block past the last element might lie past the end, so that one is read again.
    const Expr first_block = lets_.bind(divided_by(first.index, block_words));
    const Expr last_block = lets_.bind(divided_by(plus(root, *highest), layout_.widest));
    std::vector<Expr> blocks;
    for (int i = 0; i * block_words < needed + block_words - 1; i++) {
        const Expr block =
            i * layout_.widest <= *highest - *lowest ? plus(first_block, i) : last_block;
        blocks.push_back(load_words(layout_.word.with_lanes(block_words),
                                    VectorIndex{block, block_words}.make()));
    }
    const Expr words = skip_lanes(lanes_from(concat(blocks), 0, needed + block_words - 1),
                                  first.index, block_words, lets_);
    return pick_elements(
        first.shift.defined()
            ? funnel_right(lanes_from(words, 1, count), lanes_from(words, 0, count), first.shift)
            : words,
        offsets);
}

/// `words` start with the lowest of `offsets`.
Expr ArrayAccess::pick_elements(const Expr &words, const std::vector<int> &offsets) const {
    const int lowest = *std::min_element(offsets.begin(), offsets.end());
    std::vector<int> picks = offsets;
    for (int &pick : picks) {
        pick -= lowest;
    }
    const int elements = words.type().lanes() * layout_.elements_per_word;
    return Shuffle::make({as_bits_of(layout_.element.with_lanes(elements), words)}, picks);
}

Expr ArrayAccess::load_element(const Expr &index) {
    if (layout_.has_element_access) {
        return load_words(layout_.element, index);
    }
    const Field field = field_at(index);
    return field.extract(load_words(field.word, field.index));
}

ArrayAccess::Stores ArrayAccess::store(const Cluster &cluster, LowBits root, const Expr &values,
                                       bool has_neighbours) {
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
    const int count = static_cast<int>(lanes.size());
    if (sorted.offsets.back() - sorted.offsets.front() + 1 == count &&
        is_worth_realigning(layout_, count, aligned.alignment)) {
        return store_run(plus(sorted.root, sorted.offsets[0]), lanes, values, has_neighbours);
    }
    std::vector<Stmt> stores;
    if (aligned.alignment >= layout_.narrowest) {
        stores.push_back(store_aligned(aligned, lanes, values));
    } else {
        for (size_t i = 0; i < lanes.size(); i++) {
            stores.push_back(
                store_element(plus(sorted.root, sorted.offsets[i]), lane_of(values, lanes[i])));
        }
    }
    const Stmt all = Block::make(stores);
    return {all, all};
}

/// `lanes` says which lane of `values` goes to each of the elements from `first` on.
ArrayAccess::Stores ArrayAccess::store_run(const Expr &first, const std::vector<int> &lanes,
                                           const Expr &values, bool has_neighbours) {
    const int count = static_cast<int>(lanes.size());
    const int in_words = align_down(count, layout_.narrowest);
    const Expr start = lets_.bind(first, "first");
    const RealignedStore run(
        buffer_, layout_, start,
        lets_.bind(Shuffle::make({values}, {lanes.begin(), lanes.begin() + in_words}),
                   buffer_.name));
    Stores stores;
    if (has_neighbours && RealignedStore::gains_from_neighbours(layout_, in_words)) {
        stores.all = run.with_neighbours(stores.usual);
    } else {
        stores.all = stores.usual = run.alone();
    }
    // An output is often aligned where its inputs are not.
    const int chunk = RealignedStore::chunk_for(layout_, in_words);
    stores.all = IfThenElse::make((start & (chunk - 1)) == 0, run.aligned(), stores.all);
    for (int i = in_words; i < count; i++) {
        const Stmt store = store_element(plus(start, i), lane_of(values, lanes[i]));
        stores = {Block::make(stores.all, store), Block::make(stores.usual, store)};
    }
    return stores;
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
        stores.push_back(store_bits(buffer_, chunk_index(aligned, {start, layout_.narrowest}),
                                    word_constant(word.mask), word.bits));
    }
    return Block::make(stores);
}

Stmt ArrayAccess::store_element(const Expr &index, const Expr &value) {
    if (layout_.has_element_access) {
        return store_words(value, index);
    }
    const Field field = field_at(index);
    return store_bits(buffer_, field.index, word_constant(element_mask()) << field.shift,
                      zero_extended_bits(value) << field.shift);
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
