#include "printers/wrap_signed_overflow.h"

#include "ir/conversions.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/mutator.h"

#include <unordered_set>

namespace lanewise {
namespace {

bool reduces_by_arithmetic(const Expr &e) {
    const auto *reduction = e.as<VectorReduce>();
    return reduction && (reduction->op == VectorReduce::Add || reduction->op == VectorReduce::Mul);
}

class OverflowWrapper : public DeviceCodeMutator {
public:
    explicit OverflowWrapper(const Stmt &original) {
        for_each_device_node(original, [&](const Expr &e, const std::string & /*func*/) {
            originals_.insert(e.get());
        });
    }

    using DeviceCodeMutator::mutate;
    Expr mutate(const Expr &e) override {
        return e.defined() && may_overflow(e) ? Cast::make(e.type(), as_unsigned(e))
                                              : DeviceCodeMutator::mutate(e);
    }

private:
    bool may_overflow(const Expr &e) const {
        const bool is_arithmetic =
            e.as<Add>() || e.as<Sub>() || e.as<Mul>() || reduces_by_arithmetic(e);
        return e.type().is_int() && ((is_arithmetic && originals_.count(e.get()) == 0) ||
                                     Call::as_intrinsic(e, {Call::shift_left}));
    }

    Expr as_unsigned(const Expr &e) {
        const Type type = e.type().with_code(Type::UInt);
        if (!may_overflow(e)) {
            return cast(type, mutate(e));
        }
        std::vector<Expr> operands = operands_of(e);
        for (Expr &operand : operands) {
            operand = as_unsigned(operand);
        }
        return e.as<Call>() ? Call::make(type, Call::shift_left, operands, Call::PureIntrinsic)
                            : with_operands(e, operands, type.lanes());
    }

    std::unordered_set<const IRNode *> originals_;
};

}  // namespace

Stmt wrap_signed_overflow(const Stmt &kernel, const Stmt &original) {
    return OverflowWrapper(original).apply(kernel);
}

}  // namespace lanewise
