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

Interval remainder_of(Interval a, Interval b) {
    if (b.lowest > 0 && b.lowest == b.highest) {
        const double period_start = std::floor(a.lowest / b.lowest) * b.lowest;
        if (a.highest - period_start < b.lowest) {
            return {a.lowest - period_start, a.highest - period_start};
        }
    }
    return {0, std::max({std::abs(b.lowest), std::abs(b.highest), 1.0}) - 1};
}

Interval combine(const table::Term &term, Interval a, Interval b) {
    switch (term.operation) {
    case Operation::Add:
        return over_corners(a, b, std::plus());
    case Operation::Subtract:
        return over_corners(a, b, std::minus());
    case Operation::Multiply:
        return over_corners(a, b, std::multiplies());
    case Operation::Divide:
        return quotient(a, b, term.is_float != 0);
    case Operation::Remainder:
        return remainder_of(a, b);
    case Operation::Min:
        return {std::min(a.lowest, b.lowest), std::min(a.highest, b.highest)};
    case Operation::Max:
        return {std::max(a.lowest, b.lowest), std::max(a.highest, b.highest)};
    case Operation::Either:
        return {std::min(a.lowest, b.lowest), std::max(a.highest, b.highest)};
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

}  // namespace

void evaluate_terms(const std::vector<table::Term> &terms, const uint32_t *words, const Part &part,
                    const int32_t *threads, std::vector<Interval> &intervals) {
    intervals.clear();
    for (const table::Term &term : terms) {
        const bool is_float = term.is_float != 0;
        Interval exact{};
        if (term.operation == Operation::Range) {
            exact = {number_in(term.a, is_float), number_in(term.b, is_float)};
        } else if (term.operation == Operation::Word) {
            exact = {number_in(words[term.a], is_float), number_in(words[term.a], is_float)};
        } else if (term.operation == Operation::Block) {
            exact = {0, part.count[term.a] - 1.0};
        } else if (term.operation == Operation::Thread) {
            exact = {0, threads[term.a] - 1.0};
        } else {
            exact = combine(term, intervals[term.a], intervals[term.b]);
        }
        intervals.push_back(as_computed(exact, is_float));
    }
}

}  // namespace lanewise::runtime
