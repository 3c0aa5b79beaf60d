#include "workarounds/hide_negations.h"

#include "ir/bindings.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/opaque_zero.h"

namespace lanewise {
namespace {

/// What a driver may fold an expression to.
enum Form : uint8_t {
    Negation = 1,
    Minimum = 2,
    Maximum = 4,
    MinimumOfNegation = 8,
    MaximumOfNegation = 16,
    Extremum = Minimum | Maximum,
    ExtremumOfNegation = MinimumOfNegation | MaximumOfNegation,
    AnyForm = Negation | Extremum | ExtremumOfNegation,
};

using Forms = unsigned;

class HideNegations : public OpaqueZeroMutator<ScopedMutator<Forms>> {
public:
    explicit HideNegations(const Stmt &kernel) : memory_(find_kernel_memory(kernel)) {}

private:
    using ScopedMutator::visit;

    struct Operand {
        Expr value;
        Forms forms;

        bool may_be(Forms wanted) const { return (forms & wanted) != 0; }
    };

    /// Mutates `e` without adding its forms to those of the expression around it.
    Operand mutate_apart(const Expr &e) {
        const ScopedValue<Forms> outer(forms_, 0);
        Expr value = mutate(e);
        return {std::move(value), forms_};
    }

    Operand hidden(const Operand &operand) { return {plus_zero(operand.value), 0}; }

    /// Mutates the operands of an operation of form `plain`, or `of_negation` if it takes one.
    std::pair<Expr, Expr> mutate_choices(const Expr &first, const Expr &second, Forms plain,
                                         Forms of_negation) {
        Operand a = mutate_apart(first);
        Operand b = mutate_apart(second);
        const auto is_unsafe = [&](const Operand &inner, const Operand &other) {
            return inner.may_be(of_negation) || (inner.may_be(plain) && other.may_be(Negation));
        };
        const bool hides_a = is_unsafe(a, b);
        a = hides_a ? hidden(a) : a;
        // One zero keeps a Select from becoming an extremum. Two would be factored out of it.
        const bool is_settled = hides_a && plain == Extremum;
        b = !is_settled && is_unsafe(b, a) ? hidden(b) : b;
        forms_ |= a.forms | b.forms | plain;
        forms_ |= a.may_be(Negation) || b.may_be(Negation) ? of_negation : 0;
        return {a.value, b.value};
    }

    /// NVIDIA computes 16-bit integers in 32 bits.
    static bool is_int32(const Expr &e) { return e.type().is_int() && e.type().bits() <= 32; }

    Expr visit(const Min *op) override {
        if (!is_int32(op)) {
            return ScopedMutator::visit(op);
        }
        const auto [a, b] = mutate_choices(op->a, op->b, Minimum, MinimumOfNegation);
        return Min::make(a, b);
    }

    Expr visit(const Max *op) override {
        if (!is_int32(op)) {
            return ScopedMutator::visit(op);
        }
        const auto [a, b] = mutate_choices(op->a, op->b, Maximum, MaximumOfNegation);
        return Max::make(a, b);
    }

    Expr visit(const Select *op) override {
        if (!is_int32(op)) {
            return ScopedMutator::visit(op);
        }
        const Expr condition = mutate_apart(op->condition).value;
        const auto [a, b] =
            mutate_choices(op->true_value, op->false_value, Extremum, ExtremumOfNegation);
        return Select::make(condition, a, b);
    }

    template <typename Node>
    Expr visit_arithmetic(const Node *op, bool may_negate) {
        const Forms outer = std::exchange(forms_, 0);
        Expr result = ScopedMutator::visit(op);
        if (may_negate && !op->type.is_float()) {
            // The negation of a minimum is a maximum of negations.
            forms_ |= (forms_ & Extremum) != 0 ? AnyForm : Negation;
        }
        forms_ |= outer;
        return result;
    }

    Expr visit(const Sub *op) override { return visit_arithmetic(op, !is_const(op->b)); }

    Expr visit(const Mul *op) override {
        return visit_arithmetic(op, !is_const(op->a) && !is_const(op->b));
    }

    Expr visit(const Call *op) override {
        return visit_arithmetic(op, op->is_intrinsic({Call::bitwise_not, Call::bitwise_xor}));
    }

    Expr visit(const Load *op) override {
        const DeviceBuffer *buffer = memory_.find_buffer(op->name);
        if (!op->type.is_float() && (buffer == nullptr || buffer->written)) {
            forms_ = AnyForm;
        }
        const ScopedValue<Forms> address_is_no_part_of_the_value(forms_);
        return ScopedMutator::visit(op);
    }

    Expr visit(const Variable *op) override {
        if (const Forms *forms = scope().find(op->name)) {
            forms_ |= *forms;
        }
        return op;
    }

    Forms bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        const Operand operand = mutate_apart(value);
        lets.append({name, operand.value});
        return operand.forms;
    }

    const KernelMemory memory_;

    Forms forms_ = 0;  // of the operand that is being mutated, so far
};

}  // namespace

Stmt hide_negations(const Stmt &kernel) {
    return HideNegations(kernel).rewrite(kernel);
}

}  // namespace lanewise
