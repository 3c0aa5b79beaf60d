#include "workarounds/subtract_negative_multiples.h"

#include "ir/bindings.h"
#include "ir/constant_lanes.h"
#include "ir/effects.h"
#include "ir/errors.h"

#include <algorithm>

namespace lanewise {
namespace {

bool all_lanes_are(const ConstantLanes &lanes, int64_t value) {
    return std::all_of(lanes.begin(), lanes.end(), [&](int64_t lane) { return lane == value; });
}

Expr times(const Expr &x, const ConstantLanes &factor) {
    return all_lanes_are(factor, 1) ? x : Mul::make(x, make_constant(x.type(), factor));
}

/// `x * factor`, with only factors that are zero or more.
Expr multiply(const Expr &x, const ConstantLanes &factor) {
    const Type type = x.type();
    const auto lowest = static_cast<int64_t>(~uint64_t{0} << (type.bits() - 1));
    ConstantLanes added;
    ConstantLanes subtracted;
    ConstantLanes remainder;
    for (const int64_t lane : factor) {
        // The lowest number has no negation, so it is subtracted in two parts.
        added.push_back(std::max<int64_t>(lane, 0));
        subtracted.push_back(lane == lowest ? -(lane + 1) : -std::min<int64_t>(lane, 0));
        remainder.push_back(lane == lowest ? 1 : 0);
    }
    if (all_lanes_are(added, 0) && all_lanes_are(remainder, 0)) {
        return Sub::make(make_zero(type), times(x, subtracted));
    }
    Bindings bindings;
    const Expr value = bindings.bind(x);
    Expr result = all_lanes_are(added, 0) ? make_zero(type) : times(value, added);
    result = Sub::make(result, times(value, subtracted));
    if (!all_lanes_are(remainder, 0)) {
        result = Sub::make(result, times(value, remainder));
    }
    return bindings.wrap(result);
}

/// `x`, if `e` is `0 - x`.
Expr negated_term(const Expr &e) {
    const auto *difference = e.as<Sub>();
    return difference && !e.type().is_float() && is_const_zero(difference->a) ? difference->b
                                                                              : Expr();
}

class Subtracter : public ConstantTracker {
    using ConstantTracker::visit;

    Expr visit(const Mul *op) override {
        const std::optional<ConstantLanes> a = constant_lanes(op->a, scope());
        const std::optional<ConstantLanes> b = constant_lanes(op->b, scope());
        if (!has_negative_lane(a) && !has_negative_lane(b)) {
            return ConstantTracker::visit(op);
        }
        if (const std::optional<ConstantLanes> product = constant_lanes(op, scope())) {
            return make_constant(op->type, *product);
        }
        if (b) {
            return multiply(mutate(op->a), *b);
        }
        return a ? multiply(mutate(op->b), *a) : op;
    }

    Expr visit(const Add *op) override {
        Expr sum = ConstantTracker::visit(op);
        const auto *add = sum.as<Add>();
        if (const Expr term = negated_term(add->b); term.defined()) {
            return Sub::make(add->a, term);
        }
        if (const Expr term = negated_term(add->a); term.defined() && !has_side_effects(sum)) {
            return Sub::make(add->b, term);
        }
        return sum;
    }
};

class ProductVerifier : public ConstantTracker {
    using ConstantTracker::visit;

    Expr visit(const Mul *op) override {
        if (has_negative_lane(constant_lanes(op->a, scope())) ||
            has_negative_lane(constant_lanes(op->b, scope()))) {
            internal_error("a product with a negative constant is left: {}", Expr(op));
        }
        return ConstantTracker::visit(op);
    }
};

}  // namespace

void verify_no_negative_multiples(const Stmt &kernel) {
    ProductVerifier().apply(kernel);
}

Stmt subtract_negative_multiples(const Stmt &kernel) {
    return Subtracter().apply(kernel);
}

}  // namespace lanewise
