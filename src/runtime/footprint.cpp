#include "runtime/footprint.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace lanewise::runtime {
namespace {

using Operation = table::Term::Operation;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Interval everything{-infinity, infinity};

double number_in(uint32_t word, bool is_float) {
    float real = 0;
    std::memcpy(&real, &word, sizeof real);
    return is_float ? double{real} : static_cast<double>(static_cast<int32_t>(word));
}

/// For an operation that is monotonic in each operand.
template <typename Function>
Interval over_corners(Interval a, Interval b, const Function &function) {
    const double corners[] = {function(a.lowest, b.lowest), function(a.lowest, b.highest),
                              function(a.highest, b.lowest), function(a.highest, b.highest)};
    if (std::any_of(std::begin(corners), std::end(corners),
                    [](double x) { return std::isnan(x); })) {
        return everything;
    }
    const auto [lowest, highest] = std::minmax_element(std::begin(corners), std::end(corners));
    return {*lowest, *highest};
}

Interval quotient(Interval a, Interval b, bool is_float) {
    if (b.lowest <= 0 && b.highest >= 0) {
        return everything;
    }
    const Interval exact = over_corners(a, b, std::divides());
    if (is_float) {
        return exact;
    }
    // Halide's division leaves a remainder that is not negative.
    return b.lowest > 0 ? Interval{std::floor(exact.lowest), std::floor(exact.highest)}
                        : Interval{std::ceil(exact.lowest), std::ceil(exact.highest)};
}

Interval either(Interval a, Interval b) {
    return Bounds{{a, b}, {}}.hull();
}

Bounds remainder_of(Interval a, Interval b, size_t term) {
    if (const double period = b.lowest; period > 0 && period == b.highest) {
        const double start = std::floor(a.lowest / period) * period;
        const Interval shifted{a.lowest - start, a.highest - start};
        if (shifted.highest < period) {
            return {{shifted, shifted}, {}};
        }
        if (shifted.highest < 2 * period) {
            return {{Interval{shifted.lowest, period - 1}, Interval{0, shifted.highest - period}},
                    term};
        }
    }
    const Interval any{0, std::max({std::abs(b.lowest), std::abs(b.highest), 1.0}) - 1};
    return {{any, any}, {}};
}

Interval combine(const table::Term &term, Interval a, Interval b, Interval c) {
    switch (term.operation) {
    case Operation::Add:
        return over_corners(a, b, std::plus());
    case Operation::Subtract:
        return over_corners(a, b, std::minus());
    case Operation::Multiply:
        return over_corners(a, b, std::multiplies());
    case Operation::Divide:
        return quotient(a, b, term.is_float != 0);
    case Operation::Min:
        return {std::min(a.lowest, b.lowest), std::min(a.highest, b.highest)};
    case Operation::Max:
        return {std::max(a.lowest, b.lowest), std::max(a.highest, b.highest)};
    case Operation::Either:
        return either(a, b);
    case Operation::IfNegative:
        return a.highest < 0 ? b : a.lowest >= 0 ? c : either(b, c);
    case Operation::Round:
        return {std::floor(a.lowest), std::ceil(a.highest)};
    default:
        return everything;  // one that a later release added
    }
}

/// From exact arithmetic to the device's. An int32 that overflows may wrap to any value, and a
/// float32 may be off by a few units in its last place.
Interval as_computed(Interval exact, bool is_float) {
    if (!is_float) {
        const bool fits = exact.lowest >= INT32_MIN && exact.highest <= INT32_MAX;
        return fits ? exact : Interval{INT32_MIN, INT32_MAX};
    }
    constexpr double relative_error = 1e-6, least_normal = std::numeric_limits<float>::min();
    const auto slack = [&](double x) { return std::abs(x) * relative_error + least_normal; };
    const Interval wider{exact.lowest - slack(exact.lowest), exact.highest + slack(exact.highest)};
    return wider.lowest <= wider.highest ? wider : everything;
}

Interval leaf(const table::Term &term, const uint32_t *words, const Part &part,
              const int32_t *threads) {
    const bool is_float = term.is_float != 0;
    switch (term.operation) {
    case Operation::Range:
        return {number_in(term.a, is_float), number_in(term.b, is_float)};
    case Operation::Word:
        return {number_in(words[term.a], is_float), number_in(words[term.a], is_float)};
    case Operation::Block:
        return {0, part.count[term.a] - 1.0};
    default:
        return {0, threads[term.a] - 1.0};
    }
}

/// Follows the cases of one operand, and of those that are split with it. Either may mix the lanes
/// of a vector, so it follows none.
Bounds combine_by_cases(const table::Term &term, const Bounds &a, const Bounds &b,
                        const Bounds &c) {
    Bounds result{};
    if (term.operation != Operation::Either) {
        result.split_by = a.split_by ? a.split_by : b.split_by ? b.split_by : c.split_by;
    }
    for (size_t i = 0; i < result.cases.size(); i++) {
        const auto in_case = [&](const Bounds &operand) {
            return operand.split_by == result.split_by ? operand.cases[i] : operand.hull();
        };
        result.cases[i] =
            as_computed(combine(term, in_case(a), in_case(b), in_case(c)), term.is_float != 0);
    }
    return result;
}

}  // namespace

void evaluate_terms(const std::vector<table::Term> &terms, const uint32_t *words, const Part &part,
                    const int32_t *threads, std::vector<Bounds> &bounds) {
    bounds.clear();
    for (const table::Term &term : terms) {
        if (term.operation <= Operation::Thread) {
            const Interval value =
                as_computed(leaf(term, words, part, threads), term.is_float != 0);
            bounds.push_back({{value, value}, {}});
        } else if (term.operation == Operation::Remainder) {
            bounds.push_back(
                remainder_of(bounds[term.a].hull(), bounds[term.b].hull(), bounds.size()));
        } else {
            bounds.push_back(
                combine_by_cases(term, bounds[term.a], bounds[term.b], bounds[term.c]));
        }
    }
}

}  // namespace lanewise::runtime
