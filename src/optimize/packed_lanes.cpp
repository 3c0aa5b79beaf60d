#include "optimize/packed_lanes.h"

#include "ir/bindings.h"
#include "ir/conversions.h"
#include "ir/expressions.h"

#include <algorithm>

namespace lanewise {
namespace {

Expr word_like(const Expr &words, uint32_t value) {
    return make_const(words.type(), value);
}

Expr low_bits_of_fields(const Expr &words, int bits) {
    return words & word_like(words, (0xffffU >> (16 - bits)) * 0x10001U);
}

/// The two halves of the lanes of the trivial `e`.
std::pair<Expr, Expr> halves(const Expr &e) {
    const int half = e.type().lanes() / 2;
    return {Shuffle::make_slice(e, 0, 1, half), Shuffle::make_slice(e, half, 1, half)};
}

std::optional<PairedLanes> binary_operation(const Expr &e, const PairedLanes &a,
                                            const PairedLanes &b) {
    const int operations = a.operations + b.operations + 1;
    if (e.as<Add>()) {
        return PairedLanes{a.words + b.words, a.range + b.range, operations};
    }
    if (e.as<Sub>()) {
        return PairedLanes{a.words - b.words, a.range - b.range, operations};
    }
    if (!b.range.is_single_point()) {
        return std::nullopt;
    }
    const int64_t constant = b.range.min;
    const Expr operand = word_like(a.words, constant);
    if (e.as<Mul>()) {
        return PairedLanes{a.words * operand, a.range * constant, operations};
    }
    if (constant < 0 || constant >= 16) {
        return std::nullopt;
    }
    if (Call::as_intrinsic(e, {Call::shift_left})) {
        return PairedLanes{a.words << operand, a.range << constant, operations};
    }
    if (Call::as_intrinsic(e, {Call::shift_right}) && a.fields_are_separate()) {
        return PairedLanes{low_bits_of_fields(a.words >> operand, 16 - static_cast<int>(constant)),
                           a.range >> constant, operations - 1};
    }
    return std::nullopt;
}

}  // namespace

Expr shuffle_packed(const Shuffle *op, const std::vector<Expr> &sources) {
    const int per_word = 32 / op->type.bits();
    const auto fills_words = [&](const Expr &source) {
        return source.type().lanes() % per_word == 0;
    };
    if (!std::all_of(op->vectors.begin(), op->vectors.end() - 1, fills_words) ||
        op->type.lanes() < per_word) {
        return {};
    }
    const int skipped = op->indices[0] % per_word;
    std::vector<int> first_words;
    std::vector<int> next_words;
    for (auto run = op->indices.begin(), end = run; run != op->indices.end(); run = end) {
        end = run + std::min<ptrdiff_t>(per_word, op->indices.end() - run);
        const auto gap = std::adjacent_find(run, end, [](int a, int b) { return b != a + 1; });
        if (gap != end || *run % per_word != skipped) {
            return {};
        }
        first_words.push_back(*run / per_word);
        next_words.push_back(*(end - 1) / per_word);
    }
    if (skipped == 0) {
        return Shuffle::make(sources, first_words);
    }
    Bindings lets;
    const Expr all = lets.bind(concat(sources), "words");
    const Expr low = Shuffle::make({all}, first_words), high = Shuffle::make({all}, next_words);
    const int shift = skipped * op->type.bits();
    return lets.wrap((low >> word_like(low, shift)) | (high << word_like(high, 32 - shift)));
}

PairedLanes PairedLanes::of_packed_bytes(const Expr &packed) {
    Bindings lets;
    const Expr words = lets.bind(packed, "words");
    const Expr both = concat({words, words >> word_like(words, 8)});
    return {lets.wrap(low_bits_of_fields(both, 8)), {0, 255}};
}

std::optional<PairedLanes> PairedLanes::of_constant(const Expr &e) {
    const std::optional<uint64_t> as_unsigned = as_const_uint(e);
    const int64_t value =
        as_unsigned ? static_cast<int64_t>(*as_unsigned) : as_const_int(e).value_or(INT64_MAX);
    if (e.type().lanes() % 4 != 0 || value < -0xffff || value > 0xffff) {
        return std::nullopt;
    }
    return PairedLanes{make_const(UInt(32, e.type().lanes() / 2), value * 0x10001),
                       ConstantInterval::single_point(value)};
}

std::optional<PairedLanes> PairedLanes::of_operation(const Expr &e,
                                                     const std::vector<PairedLanes> &operands) {
    std::optional<PairedLanes> result;
    if (e.as<Cast>()) {
        result = operands[0];
    } else if (operands.size() == 2) {
        result = binary_operation(e, operands[0], operands[1]);
    }
    // Where the original type would wrap, the fields would not.
    const bool is_exact = result && e.type().is_int_or_uint() && !e.type().is_bool() &&
                          e.type().can_represent(result->range);
    return is_exact ? result : std::nullopt;
}

Expr PairedLanes::unpacked(Type type) const {
    Bindings lets;
    const auto [even, odd] = halves(lets.bind(Reinterpret::make(UInt(16, type.lanes()), words)));
    return lets.wrap(cast(type, Shuffle::make_interleave({even, odd})));
}

Expr PairedLanes::packed_bytes() const {
    Bindings lets;
    const auto [even, odd] =
        halves(lets.bind(range <= 0xff ? words : low_bits_of_fields(words, 8)));
    return lets.wrap(even | (odd << word_like(odd, 8)));
}

}  // namespace lanewise
