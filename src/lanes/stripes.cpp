#include "lanes/stripes.h"

#include <algorithm>

namespace lanewise {
namespace {

// Beyond this, one load from shared memory is far cheaper.
constexpr int64_t most_candidates = 16;

bool is_below(const LinearForm &form, int64_t end) {
    return form.range() >= 0 && form.range() < end;
}

Expr as_int32(int64_t value) {
    return make_const(Int(32), value);
}

/// The values that `e` may have. If all lanes agree on it, it is the only one.
std::vector<Expr> values_of(const Expr &e, const ConstantInterval &range, bool varies_by_lane) {
    if (!varies_by_lane && !range.is_single_point()) {
        return {e};
    }
    std::vector<Expr> values;
    for (int64_t i = range.min; i <= std::min(range.max, range.min + most_candidates); i++) {
        values.push_back(as_int32(i));
    }
    return values;
}

}  // namespace

int64_t Stripes::places(int64_t size) const {
    return (size + width * lanes - 1) / (width * lanes) * width;
}

std::optional<LinearForm> Stripes::own_place(const LinearForm &index,
                                             const LinearForm &lane) const {
    const LinearDivision parts = divide(index - lane * width, width * lanes);
    return is_below(lane, lanes) && is_below(parts.remainder, width)
               ? std::optional(parts.quotient * width + parts.remainder)
               : std::nullopt;
}

std::optional<Stripes::Source> Stripes::source_of(const LinearForm &index, int64_t size) const {
    const int64_t round = width * lanes;
    // Whole rounds that all lanes agree on don't add to the candidates.
    LinearForm rounds =
        divide(index.part([](const LinearForm::Term &term) { return !term.variation.by_lane; }),
               round)
            .quotient;
    ConstantInterval range = (index - rounds * round).range();
    if (!range.is_bounded() || range.max - range.min >= size) {
        rounds = {};
        range = {0, size - 1};
    }
    const LinearForm rest = index - rounds * round;
    const Expr turn = rest.expr() / as_int32(round);

    const LinearForm residue = divide(rest, width).remainder;
    const Expr offset = residue.expr() % as_int32(width);
    const ConstantInterval offsets =
        is_below(residue, width) ? residue.range() : ConstantInterval(0, width - 1);

    Source source{rest.expr() / as_int32(width) % as_int32(lanes), {}};
    for (const Expr &its_turn : values_of(turn, range / round, rest.varies_by_lane())) {
        for (const Expr &its_offset : values_of(offset, offsets, residue.varies_by_lane())) {
            // Lanes that are switched off compute it too, from values that may be out of range.
            const Expr place = (rounds.expr() + its_turn) * as_int32(width) + its_offset;
            source.candidates.push_back({simplify(clamp(place, 0, as_int32(places(size) - 1))),
                                         simplify(turn == its_turn && offset == its_offset)});
        }
    }
    return source.candidates.size() <= most_candidates ? std::optional(source) : std::nullopt;
}

}  // namespace lanewise
