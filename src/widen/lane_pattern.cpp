#include "widen/lane_pattern.h"

#include "ir/expressions.h"
#include "ir/mutator.h"

#include <algorithm>
#include <numeric>

namespace lanewise {
namespace {

/// An operation on steps, which are mostly constants.
template <typename Op>
Expr on_steps(const Expr &a, const Expr &b) {
    const bool is_trivial_case = (is_const(a) && is_const(b)) || is_const_zero(a) ||
                                 is_const_zero(b) || is_const_one(a) || is_const_one(b);
    const bool is_pure = !any_node(a, is_load) && !any_node(b, is_load);
    return is_trivial_case && is_pure ? simplify(Op::make(a, b)) : Op::make(a, b);
}

Expr advanced(const Expr &base, const Expr &distance) {
    if (const auto *ramp = base.as<Ramp>()) {
        return Ramp::make(advanced(ramp->base, distance), ramp->stride, ramp->lanes);
    }
    return is_const_zero(distance) ? base
                                   : Add::make(base, broadcast_to(distance, base.type().lanes()));
}

/// The positive constant by which `e` divides, or of which it takes a remainder.
std::optional<int64_t> constant_divisor(const Expr &e, const LanePattern &second) {
    const std::optional<int64_t> constant =
        second.is_uniform() ? as_const_int(second.bases[0]) : std::nullopt;
    return (e.as<Div>() || e.as<Mod>()) && constant > 0 ? constant : std::nullopt;
}

/// The step of the result of `e`, whose operands have one period. Undefined if it has none.
Expr step_of(const Expr &e, const std::vector<LanePattern> &operands) {
    const auto is_still = [](const LanePattern &operand) { return is_const_zero(operand.step); };
    if (std::all_of(operands.begin(), operands.end(), is_still)) {
        return 0;
    }
    const LanePattern &a = operands.front(), &b = operands.back();
    if (e.type().element_of() != Int(32)) {
        return {};
    }
    if (e.as<Add>()) {
        return on_steps<Add>(a.step, b.step);
    }
    if (e.as<Sub>()) {
        return on_steps<Sub>(a.step, b.step);
    }
    if (e.as<Broadcast>() || (e.as<Ramp>() && is_still(b))) {
        return a.step;
    }
    if (e.as<Mul>()) {
        for (const auto &[moving, factor] : {std::pair(&a, &b), std::pair(&b, &a)}) {
            const Expr scalar = without_broadcast(factor->bases[0]);
            const auto is_same = [&, factor = factor](const Expr &base) {
                return base.same_as(factor->bases[0]);
            };
            if (is_still(*factor) && scalar.type().is_scalar() &&
                std::all_of(factor->bases.begin(), factor->bases.end(), is_same)) {
                return on_steps<Mul>(moving->step, scalar);
            }
        }
    }
    return {};
}

}  // namespace

LanePattern LanePattern::with_period(int longer) const {
    LanePattern result{{}, on_steps<Mul>(step, longer / period())};
    for (int i = 0; i < longer; i++) {
        result.bases.push_back(advanced(bases[i % period()], on_steps<Mul>(step, i / period())));
    }
    return result;
}

Expr LanePattern::phase_values(int phase, int threads) const {
    const Expr &base = bases[phase];
    const int count = threads / period();
    if (count == 1) {
        return base;
    }
    if (is_const_zero(step)) {
        const Expr scalar = without_broadcast(base);
        return Broadcast::make(scalar, count * base.type().lanes() / scalar.type().lanes());
    }
    if (const auto *ramp = base.as<Ramp>(); ramp && ramp->base.type().is_scalar() &&
                                            equal(on_steps<Mul>(ramp->stride, ramp->lanes), step)) {
        return Ramp::make(ramp->base, ramp->stride, ramp->lanes * count);
    }
    return Ramp::make(base, broadcast_to(step, base.type().lanes()), count);
}

Expr LanePattern::values(int threads) const {
    std::vector<Expr> phases;
    phases.reserve(bases.size());
    for (int phase = 0; phase < period(); phase++) {
        phases.push_back(phase_values(phase, threads));
    }
    return interleave_phases(phases, bases[0].type().lanes());
}

std::optional<LanePattern>
LanePattern::of_operation(const Expr &e, std::vector<LanePattern> operands, int threads) {
    int64_t period = 1;
    for (const LanePattern &operand : operands) {
        period = std::lcm(period, operand.period());
    }
    // A quotient repeats once its dividend has moved on by a multiple of the divisor.
    const std::optional<int64_t> divisor = constant_divisor(e, operands.back());
    const std::optional<int64_t> dividend_step = as_const_int(operands[0].step);
    const bool divides = divisor && dividend_step && *dividend_step != 0;
    if (divides) {
        period *= *divisor / std::gcd(*divisor, *dividend_step);
    }
    if (threads % period != 0) {
        return std::nullopt;
    }
    for (LanePattern &operand : operands) {
        operand = operand.with_period(static_cast<int>(period));
    }
    LanePattern result{{},
                       !divides      ? step_of(e, operands)
                       : e.as<Div>() ? on_steps<Div>(operands[0].step, static_cast<int>(*divisor))
                                     : 0};
    if (!result.step.defined()) {
        return std::nullopt;
    }
    for (int phase = 0; phase < period; phase++) {
        auto operand = operands.begin();
        result.bases.push_back(
            map_operands(e, [&](const Expr & /*old*/) { return (operand++)->bases[phase]; }));
    }
    return result;
}

Expr interleave_phases(const std::vector<Expr> &phases, int lanes) {
    const int period = static_cast<int>(phases.size()), length = phases[0].type().lanes();
    std::vector<int> picks;
    for (int first = 0; first < length; first += lanes) {
        for (int phase = 0; phase < period; phase++) {
            for (int lane = 0; lane < lanes; lane++) {
                picks.push_back(phase * length + first + lane);
            }
        }
    }
    return period == 1 ? phases[0] : Shuffle::make(phases, picks);
}

}  // namespace lanewise
