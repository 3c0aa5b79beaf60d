#include "matrices/matrix_product.h"

#include "ir/effects.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/mutator.h"

#include <algorithm>

namespace lanewise {
namespace {

using IsStored = std::function<bool(const Function &)>;

// Each stage of a stencil that is inlined multiplies the work.
constexpr int most_inlined_calls = 64;

bool calls_a_func(const Expr &e) {
    return e.as<Call>() && e.as<Call>()->call_type == Call::Halide;
}

/// `e` without the lets at its top.
Expr opened(Expr e) {
    while (const auto *let = e.as<Let>()) {
        e = substitute(let->name, let->value, let->body);
    }
    return e;
}

/// What an update adds to its element. Undefined if it does something else.
Expr added_term(const Function &func) {
    if (func.updates().size() != 1 || func.outputs() != 1 ||
        func.update(0).schedule().rvars().empty()) {
        return {};
    }
    const Definition &update = func.update(0);
    const Expr sum = opened(update.values()[0]);
    if (!sum.as<Add>() && !Call::as_intrinsic(sum, {Call::strict_add})) {
        return {};
    }
    const std::vector<Expr> sides = operands_of(sum);
    for (const size_t side : {0, 1}) {
        const auto *own = sides[side].as<Call>();
        if (own && own->name == func.name() &&
            std::equal(own->args.begin(), own->args.end(), update.args().begin(),
                       [](const Expr &a, const Expr &b) { return equal(a, b); })) {
            return sides[1 - side];
        }
    }
    return {};
}

bool is_product(const Expr &e) {
    return e.as<Mul>() || Call::as_intrinsic(e, {Call::widening_mul, Call::strict_mul});
}

class Inliner {
public:
    explicit Inliner(IsStored is_stored) : is_stored_(std::move(is_stored)) {}

    /// `e` without the widening casts, lets and inlined calls at its top.
    Expr narrowest(const Expr &e) {
        const Expr top = opened(e);
        if (const auto *cast = top.as<Cast>();
            cast && cast->type.can_represent(cast->value.type()) &&
            cast->type.is_float() == cast->value.type().is_float()) {
            return narrowest(cast->value);
        }
        return top.type().bits() > (top.type().is_float() ? 16 : 8) && is_inlined(top)
                   ? narrowest(definition_of(top.as<Call>()))
                   : top;
    }

    Expr inlined(const Expr &e) {
        const Expr result = map_operands(e, [&](const Expr &operand) { return inlined(operand); });
        return is_inlined(result) ? inlined(definition_of(result.as<Call>())) : result;
    }

private:
    bool is_inlined(const Expr &e) const {
        return calls_a_func(e) && !is_stored_(Function(e.as<Call>()->func));
    }

    Expr definition_of(const Call *call) {
        const Function func(call->func);
        if (!func.is_pure() || !func.definition().specializations().empty() ||
            ++calls_ > most_inlined_calls) {
            throw Obstacle{fmt::format("it needs {}, which is more than a plain formula. Give that "
                                       "Func compute_root()",
                                       func.name())};
        }
        std::map<std::string, Expr> arguments;
        for (size_t i = 0; i < call->args.size(); i++) {
            arguments[func.args()[i]] = call->args[i];
        }
        return substitute(arguments, func.values()[call->value_index]);
    }

    IsStored is_stored_;
    int calls_ = 0;
};

/// Halide may compute a Func beyond what is valid, and then clamps the indices that come from it.
bool has_index_from_a_func(const Expr &e) {
    return any_node(substitute_in_all_lets(e), [](const Expr &node) {
        const std::vector<Expr> indices =
            calls_a_func(node) ? node.as<Call>()->args : std::vector<Expr>();
        return std::any_of(indices.begin(), indices.end(),
                           [](const Expr &index) { return any_node(index, calls_a_func); });
    });
}

bool are_matrix_types(Type sum, Type product, Type a, Type b) {
    if (sum.is_float()) {
        return sum == Float(32) && product == Float(32) && a == Float(16) && b == Float(16);
    }
    return sum.bits() == 32 && a.bits() == 8 && b.bits() == 8 &&
           (product.bits() == 32 || product.can_represent(ConstantInterval::bounds_of_type(a) *
                                                          ConstantInterval::bounds_of_type(b)));
}

}  // namespace

bool is_sum_of_products(const Function &func) {
    Expr term = added_term(func);
    if (!term.defined()) {
        return false;
    }
    while (const auto *cast = term.as<Cast>()) {
        term = cast->value;
    }
    return is_product(term);
}

MatrixProduct MatrixProduct::of(const Function &sums, const IsStored &is_stored) {
    const Definition &update = sums.update(0);
    if (!opened(update.values()[0]).as<Add>()) {
        throw Obstacle{"strict_float fixes the order of its terms"};
    }
    Inliner inliner([&](const Function &func) { return func.same_as(sums) || is_stored(func); });
    const Expr product = inliner.narrowest(added_term(sums));
    if (!is_product(product) || Call::as_intrinsic(product, {Call::strict_mul})) {
        throw Obstacle{"its products are rounded before they are added"};
    }
    const std::vector<Expr> operands = operands_of(product);
    const Expr a = inliner.narrowest(operands[0]), b = inliner.narrowest(operands[1]);
    if (!are_matrix_types(sums.output_types()[0], product.type(), a.type(), b.type())) {
        throw Obstacle{
            fmt::format("it multiplies {} by {} in {}. They take float16 or 8-bit factors "
                        "that are cast to the 32 bits of the sums",
                        a.type(), b.type(), product.type())};
    }
    for (size_t i = 0; i < update.args().size(); i++) {
        if (!equal(update.args()[i], Variable::make(Int(32), sums.args()[i]))) {
            throw Obstacle{"its update has a coordinate that is not a plain variable"};
        }
    }
    if (!is_const_one(update.predicate()) || !update.specializations().empty() ||
        !sums.definition().specializations().empty()) {
        throw Obstacle{"it has a where() or a specialize()"};
    }
    MatrixProduct result{
        sums, inliner.inlined(sums.values()[0]), {inliner.inlined(a), inliner.inlined(b)}};
    for (const Expr &e : {result.initial, result.factors[0], result.factors[1]}) {
        const auto is_special = [&](const Expr &node) {
            const auto *call = node.as<Call>();
            return call &&
                   (call->name == sums.name() || call->is_intrinsic({Call::require, Call::undef}) ||
                    (call->call_type != Call::Halide && has_own_side_effect(node)));
        };
        if (any_node(e, is_special) || has_index_from_a_func(e)) {
            throw Obstacle{"one of its values has a check, a side effect, or an index that is read "
                           "from a Func"};
        }
    }
    return result;
}

}  // namespace lanewise
