#include "printers/verify_adapted.h"

#include "ir/effects.h"
#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "printers/adapt_statements.h"
#include "printers/adapt_vectors.h"

#include <algorithm>

namespace lanewise {
namespace {

bool is_printable_call(const Call *op, const DeviceProfile &device) {
    if (op->is_intrinsic(Call::if_then_else)) {
        return op->args.size() == 3 && op->args[0].type().is_scalar();
    }
    if (op->is_intrinsic({Call::shift_left, Call::shift_right})) {
        return op->args[1].type().is_uint();
    }
    return device.is_native(op) || (op->call_type == Call::PureExtern && !intrinsic_of(op)) ||
           op->is_intrinsic({Call::bitwise_and, Call::bitwise_or, Call::bitwise_xor,
                             Call::bitwise_not, Call::div_round_to_zero, Call::mod_round_to_zero,
                             Call::abs, Call::round}) ||
           is_collective(op);
}

bool is_printable_shuffle(const Shuffle *op) {
    if (op->type.is_scalar()) {
        return op->vectors.size() == 1 && op->indices[0] < first_unnamed_lane;
    }
    return std::all_of(op->vectors.begin(), op->vectors.end(),
                       [](const Expr &source) { return source.type().is_scalar(); });
}

bool is_printable(const Expr &e, const DeviceProfile &device) {
    const Type type = e.type();
    switch (e.node_type()) {
    case IRNodeType::Call:
        return is_printable_call(e.as<Call>(), device);
    case IRNodeType::Shuffle:
        return type.bits() >= 32 && is_printable_shuffle(e.as<Shuffle>());
    case IRNodeType::Load:
        return !type.is_bool() && is_const_one(e.as<Load>()->predicate);
    case IRNodeType::Reinterpret:
        return type.bits() == e.as<Reinterpret>()->value.type().bits();
    case IRNodeType::Select:
        return !type.is_bool() && e.as<Select>()->condition.type().lanes() == type.lanes();
    case IRNodeType::Div:
        return type.is_float();
    case IRNodeType::Mod:
    case IRNodeType::VectorReduce:
        return false;
    default:
        return is_printable_constant(e);
    }
}

class AdaptedVerifier : public DeviceCodeMutator {
public:
    explicit AdaptedVerifier(const DeviceProfile &device) : device_(device) {}

    using DeviceCodeMutator::mutate;
    Expr mutate(const Expr &e) override {
        if (e.defined()) {
            require(device_.lanes.allows(e.type().lanes()) && is_printable(e, device_), e);
        }
        return DeviceCodeMutator::mutate(e);
    }

private:
    using DeviceCodeMutator::visit;

    template <typename Node>
    void require(bool printable, const Node &node) const {
        if (!printable) {
            internal_error("Halide's code generator for {} would misprint {}", device_.name, node);
        }
    }

    Stmt visit(const Store *op) override {
        require(!op->value.type().is_bool() && is_const_one(op->predicate), Stmt(op));
        return DeviceCodeMutator::visit(op);
    }

    Stmt visit(const Atomic *op) override {
        require(device_.has_atomics && op->body.as<Store>(), Stmt(op));
        return DeviceCodeMutator::visit(op);
    }

    Stmt visit(const AssertStmt *op) override {
        require(false, Stmt(op));
        return op;
    }

    const DeviceProfile &device_;
};

}  // namespace

void verify_adapted(const Stmt &kernel, const DeviceProfile &device) {
    AdaptedVerifier(device).apply(kernel);
}

}  // namespace lanewise
