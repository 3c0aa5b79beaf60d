#include "fixup/hide_negations.h"

#include "ir/bindings.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "runtime/kernel_table.h"

namespace lanewise {
namespace {

class HideNegations : public DeviceCodeMutator {
public:
    explicit HideNegations(const Stmt &kernel) : memory_(find_kernel_memory(kernel)) {}

    Stmt rewrite(const For *kernel) {
        const Stmt body = mutate(kernel->body);
        return For::make(kernel->name, kernel->min, kernel->extent, kernel->for_type,
                         kernel->partition_policy, kernel->device_api, prologue_.wrap(body));
    }

private:
    using DeviceCodeMutator::visit;

    struct Operand {
        Expr value;
        bool may_negate;
    };

    /// Mutates `e` without affecting what is known of the expression around it.
    Operand mutate_apart(const Expr &e) {
        const ScopedValue<bool> outer(may_negate_, false);
        Expr value = mutate(e);
        return {std::move(value), may_negate_};
    }

    Expr hide(const Expr &e) {
        const Operand operand = mutate_apart(e);
        if (!operand.may_negate) {
            return operand.value;
        }
        if (!zero_.defined()) {
            // No dispatch starts at a negative block, but a driver can't know that.
            const Expr word = static_cast<int>(table::first_block_word);
            const Expr first_block = make_intrinsic(Intrinsic::Argument, Int(32), {word});
            zero_ = prologue_.bind(first_block >> 31U, "zero");
        }
        return operand.value + zero_;
    }

    static bool is_int32(const Expr &e) { return e.type().element_of() == Int(32); }

    template <typename MinOrMax>
    Expr visit_extremum(const MinOrMax *op) {
        if (!is_int32(op)) {
            return DeviceCodeMutator::visit(op);
        }
        const Expr a = hide(op->a);
        return MinOrMax::make(a, hide(op->b));
    }

    Expr visit(const Min *op) override { return visit_extremum(op); }
    Expr visit(const Max *op) override { return visit_extremum(op); }

    Expr visit(const Select *op) override {
        if (!is_int32(op)) {
            return DeviceCodeMutator::visit(op);
        }
        const Expr condition = mutate_apart(op->condition).value;
        const Expr true_value = hide(op->true_value);
        return Select::make(condition, true_value, hide(op->false_value));
    }

    Expr visit(const Sub *op) override {
        may_negate_ |= !op->type.is_float() && !is_const(op->b);
        return DeviceCodeMutator::visit(op);
    }

    Expr visit(const Mul *op) override {
        may_negate_ |= !op->type.is_float() && !is_const(op->a) && !is_const(op->b);
        return DeviceCodeMutator::visit(op);
    }

    Expr visit(const Call *op) override {
        may_negate_ |= op->is_intrinsic({Call::bitwise_not, Call::bitwise_xor});
        return DeviceCodeMutator::visit(op);
    }

    Expr visit(const Load *op) override {
        const DeviceBuffer *buffer = memory_.find_buffer(op->name);
        may_negate_ |= !op->type.is_float() && (buffer == nullptr || buffer->written);
        const ScopedValue<bool> address_is_no_part_of_the_value(may_negate_);
        return DeviceCodeMutator::visit(op);
    }

    Expr visit(const Variable *op) override {
        const bool *may_negate = lets_.find(op->name);
        may_negate_ |= may_negate != nullptr && *may_negate;
        return op;
    }

    template <typename LetOrLetStmt>
    auto visit_let(const LetOrLetStmt *op) -> decltype(op->body) {
        const Operand operand = mutate_apart(op->value);
        const ScopedBinding binding(lets_, op->name, operand.may_negate);
        return LetOrLetStmt::make(op->name, operand.value, mutate(op->body));
    }

    Expr visit(const Let *op) override { return visit_let(op); }
    Stmt visit(const LetStmt *op) override { return visit_let(op); }

    const KernelMemory memory_;
    Scope<bool> lets_;
    bool may_negate_ = false;  // of the operand that is being mutated, so far
    Bindings prologue_;
    Expr zero_;
};

}  // namespace

Stmt hide_negations(const Stmt &kernel) {
    return HideNegations(kernel).rewrite(kernel.as<For>());
}

}  // namespace lanewise
