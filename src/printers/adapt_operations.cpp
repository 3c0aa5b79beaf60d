#include "printers/adapt_operations.h"

#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/reinterpret.h"

namespace lanewise {
namespace {

Expr builtin(const std::string &name, const std::vector<Expr> &args) {
    return Call::make(args[0].type(), name, args, Call::PureExtern);
}

class OperationAdapter : public DeviceCodeMutator {
public:
    explicit OperationAdapter(const DeviceProfile::Printer::Functions &functions)
        : functions_(functions) {}

private:
    using DeviceCodeMutator::visit;

    Expr count_bits(const Call *op, const Expr &word) const {
        if (op->is_intrinsic(Call::popcount)) {
            return builtin(functions_.count_ones, {word});
        }
        if (op->is_intrinsic(Call::count_leading_zeros)) {
            // The highest bit of zero is -1.
            return functions_.leading_zeros.empty()
                       ? make_const(word.type(), 31) - builtin(functions_.highest_bit, {word})
                       : builtin(functions_.leading_zeros, {word});
        }
        if (!functions_.trailing_zeros.empty()) {
            return builtin(functions_.trailing_zeros, {word});
        }
        Bindings lets;
        const Expr bits = lets.bind(word);
        return lets.wrap(builtin(functions_.count_ones, {~bits & (bits - make_one(bits.type()))}));
    }

    Expr visit(const Call *op) override {
        Expr call = DeviceCodeMutator::visit(op);
        const std::vector<Expr> &args = call.as<Call>()->args;
        if (op->is_intrinsic(
                {Call::popcount, Call::count_leading_zeros, Call::count_trailing_zeros})) {
            return cast(op->type, count_bits(op, cast(op->type.with_code(Type::UInt), args[0])));
        }
        if (intrinsic_of(op) == Intrinsic::MultiplyHigh) {
            return functions_.multiply_high.empty() ? multiply_high_by_halves(args[0], args[1])
                                                    : builtin(functions_.multiply_high, args);
        }
        if (intrinsic_of(op) == Intrinsic::Negate) {
            return Mul::make(args[0], make_const(op->type, -1));
        }
        if (intrinsic_of(op) == Intrinsic::FusesMultiplyAdd) {
            return const_false();
        }
        if (is_math_call(op, "fma")) {
            return builtin(functions_.multiply_add, args);
        }
        if (op->is_intrinsic(Call::if_then_else) && args.size() == 2) {
            return if_then_else(args[0], args[1], make_zero(op->type));
        }
        return call;
    }

    Expr visit(const Select *op) override {
        const Expr condition = broadcast_to(mutate(op->condition), op->type.lanes());
        const Expr if_true = mutate(op->true_value);
        const Expr if_false = mutate(op->false_value);
        if (!op->type.is_bool()) {
            return Select::make(condition, if_true, if_false);
        }
        Bindings lets;
        const Expr taken = lets.bind(condition);
        return lets.wrap((taken && if_true) || (!taken && if_false));
    }

    Expr visit(const Reinterpret *op) override {
        if (op->type.bits() != op->value.type().bits()) {
            return mutate(expand_reinterpret(op));
        }
        const Expr value = mutate(op->value);
        if (op->type.is_float() == value.type().is_float()) {
            return cast(op->type, value);
        }
        return Reinterpret::make(op->type, value);
    }

    const DeviceProfile::Printer::Functions &functions_;
};

}  // namespace

Stmt adapt_operations(const Stmt &kernel, const DeviceProfile &device) {
    return OperationAdapter(device.printer.functions).apply(kernel);
}

}  // namespace lanewise
