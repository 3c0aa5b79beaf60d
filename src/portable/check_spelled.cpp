#include "portable/check_spelled.h"

#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "portable/spell_statements.h"
#include "portable/spell_vectors.h"

#include <algorithm>

namespace lanewise {
namespace {

bool is_printable_call(const Call *op, const ApiFeatures &api) {
    if (op->is_intrinsic(Call::if_then_else)) {
        return op->args.size() == 3 && op->args[0].type().is_scalar();
    }
    if (op->is_intrinsic({Call::shift_left, Call::shift_right})) {
        return op->args[1].type().is_uint();
    }
    return api.is_native(op) || (op->call_type == Call::PureExtern && !intrinsic_of(op)) ||
           op->is_intrinsic({Call::bitwise_and, Call::bitwise_or, Call::bitwise_xor,
                             Call::bitwise_not, Call::div_round_to_zero, Call::mod_round_to_zero,
                             Call::abs, Call::round, Call::gpu_thread_barrier});
}

bool is_printable_shuffle(const Shuffle *op) {
    if (op->type.is_scalar()) {
        return op->vectors.size() == 1 && op->indices[0] < first_unnamed_lane;
    }
    return std::all_of(op->vectors.begin(), op->vectors.end(),
                       [](const Expr &source) { return source.type().is_scalar(); });
}

bool is_printable(const Expr &e, const ApiFeatures &api) {
    const Type type = e.type();
    switch (e.node_type()) {
    case IRNodeType::Call:
        return is_printable_call(e.as<Call>(), api);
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

class SpellingChecker : public DeviceCodeMutator {
public:
    SpellingChecker(const ApiFeatures &api, const LaneLimits &limits)
        : api_(api), limits_(limits) {}

    using DeviceCodeMutator::mutate;
    Expr mutate(const Expr &e) override {
        if (e.defined()) {
            require(limits_.allows(e.type().lanes()) && is_printable(e, api_), e);
        }
        return DeviceCodeMutator::mutate(e);
    }

private:
    using DeviceCodeMutator::visit;

    template <typename Node>
    void require(bool printable, const Node &node) const {
        if (!printable) {
            internal_error("Halide's code generator for {} would misprint {}", api_.name, node);
        }
    }

    Stmt visit(const Store *op) override {
        require(!op->value.type().is_bool() && is_const_one(op->predicate), Stmt(op));
        return DeviceCodeMutator::visit(op);
    }

    Stmt visit(const Atomic *op) override {
        require(api_.has_atomics && op->body.as<Store>(), Stmt(op));
        return DeviceCodeMutator::visit(op);
    }

    Stmt visit(const AssertStmt *op) override {
        require(false, Stmt(op));
        return op;
    }

    const ApiFeatures &api_;
    const LaneLimits &limits_;
};

}  // namespace

void check_spelled(const Stmt &kernel, const ApiFeatures &api, const LaneLimits &limits) {
    SpellingChecker(api, limits).apply(kernel);
}

}  // namespace lanewise
