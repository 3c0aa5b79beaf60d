#include "lower/halide_intrinsics.h"

#include "ir/conversions.h"
#include "ir/expressions.h"
#include "lower/bit_operations.h"
#include "lower/fixed_point.h"
#include "lower/integer_division.h"
#include "lower/lerp.h"
#include "math/float_division.h"

namespace lanewise {
namespace {

std::optional<Call::IntrinsicOp> halide_intrinsic_of(const Call *call) {
    for (int i = 0; i < Call::IntrinsicOpCount; i++) {
        if (const auto op = static_cast<Call::IntrinsicOp>(i); call->is_intrinsic(op)) {
            return op;
        }
    }
    return std::nullopt;
}

/// options[index], or the last option if there is no such one.
Expr pick(const Expr &index, const std::vector<Expr> &options) {
    Expr result = options.back();
    for (int i = static_cast<int>(options.size()) - 2; i >= 0; i--) {
        result = select(index == constant_like(index, i), options[i], result);
    }
    return result;
}

Expr look_up(const Expr &table, const Expr &index) {
    std::vector<Expr> entries;
    entries.reserve(table.type().lanes());
    for (int lane = 0; lane < table.type().lanes(); lane++) {
        entries.push_back(broadcast_to(lane_of(table, lane), index.type().lanes()));
    }
    return pick(index, entries);
}

/// Intrinsics that take operands of any type.
Expr lower_generic(Call::IntrinsicOp op, Type type, const std::vector<Expr> &args,
                   const Ranges &ranges) {
    const auto widened = [&](int i) { return convert(type, args[i]); };
    switch (op) {
    case Call::likely:
    case Call::likely_if_innermost:
    case Call::memoize_expr:
    case Call::promise_clamped:
    case Call::unsafe_promise_clamped:
        return args[0];
    case Call::return_second:
        return Let::make(unique_name('t'), args[0], args[1]);
    case Call::undef:
        return make_zero(type);
    case Call::mux:
        return pick(args[0], {args.begin() + 1, args.end()});
    case Call::dynamic_shuffle:
        return look_up(args[0], args[1]);
    case Call::extract_bits:
        return extract_bit_field(type, args[0], args[1], ranges);
    case Call::lerp:
        return interpolate(args[0], args[1], args[2], ranges);
    case Call::saturating_cast:
        return saturate(type, args[0], ranges);
    case Call::saturating_add:
        return saturating_sum(args[0], args[1], ranges);
    case Call::saturating_sub:
        return saturating_difference(args[0], args[1], ranges);
    case Call::widen_right_add:
    case Call::widening_add:
        return widened(0) + widened(1);
    case Call::widen_right_sub:
    case Call::widening_sub:
        return widened(0) - widened(1);
    case Call::widen_right_mul:
    case Call::widening_mul:
        return widened(0) * widened(1);
    default:
        return {};
    }
}

Expr lower_for_floats(Call::IntrinsicOp op, const Real &a, const Real &b) {
    switch (op) {
    case Call::absd:
        return abs(a - b).expr();
    case Call::strict_div:
        return quotient(a, b).expr();
    case Call::strict_lt:
        return unless_nan(a < b, a, b);
    case Call::strict_min:
        return choose(unless_nan(a < b, a, b), a, b).expr();
    case Call::strict_max:
        return choose(unless_nan(a > b, a, b), a, b).expr();
    default:
        return {};
    }
}

Expr lower_for_integers(Call::IntrinsicOp op, Type type, const std::vector<Expr> &args,
                        const Ranges &ranges) {
    const Expr &a = args.front();
    const Expr &b = args.size() > 1 ? args[1] : a;
    switch (op) {
    // The bitwise operations get here only for bool.
    case Call::bitwise_and:
        return a && b;
    case Call::bitwise_or:
        return a || b;
    case Call::bitwise_xor:
        return a != b;
    case Call::bitwise_not:
        return !a;
    case Call::abs:
        return magnitude(a, ranges);
    case Call::absd:
        return absolute_difference(a, b);
    case Call::div_round_to_zero:
        return truncated_quotient(a, b, ranges);
    case Call::mod_round_to_zero:
        return truncated_remainder(a, b, ranges);
    case Call::shift_left:
    case Call::widening_shift_left:
        return shift(convert(type, a), Direction::Left, b, ranges);
    case Call::shift_right:
    case Call::widening_shift_right:
        return shift(convert(type, a), Direction::Right, b, ranges);
    case Call::rounding_shift_left:
        return rounding_shift(a, Direction::Left, b, ranges);
    case Call::rounding_shift_right:
        return rounding_shift(a, Direction::Right, b, ranges);
    case Call::popcount:
        return count_ones(a);
    case Call::count_leading_zeros:
        return leading_zeros(a);
    case Call::count_trailing_zeros:
        return trailing_zeros(a);
    case Call::concat_bits:
        return concatenate_bits(type, args);
    case Call::halving_add:
    case Call::sorted_avg:
        return halved_sum(a, b, Rounding::Down, ranges);
    case Call::rounding_halving_add:
        return halved_sum(a, b, Rounding::Nearest, ranges);
    case Call::halving_sub:
        return halved_difference(a, b, ranges);
    case Call::mul_shift_right:
        return shifted_product(a, b, args[2], Rounding::Down, ranges);
    case Call::rounding_mul_shift_right:
        return shifted_product(a, b, args[2], Rounding::Nearest, ranges);
    default:
        return {};
    }
}

}  // namespace

Expr lower_halide_intrinsic(const Call *call, const std::vector<Expr> &args, const Ranges &ranges) {
    const std::optional<Call::IntrinsicOp> op = halide_intrinsic_of(call);
    if (!op) {
        return {};
    }
    Expr generic = lower_generic(*op, call->type, args, ranges);
    if (generic.defined() || args.empty()) {
        return generic;
    }
    if (args[0].type().is_float()) {
        return lower_for_floats(*op, Real(args.front()), Real(args.back()));
    }
    return lower_for_integers(*op, call->type, args, ranges);
}

}  // namespace lanewise
