#include "ir/intrinsics.h"

#include "ir/bindings.h"
#include "ir/effects.h"

#include <algorithm>
#include <string_view>

namespace lanewise {
namespace {

struct Description {
    Intrinsic op;
    std::string_view name;
    Effect effect;
    /// Whether Halide's passes have to leave it in its place although it has no effect.
    bool is_pinned = false;
};

constexpr Description descriptions[] = {
    {Intrinsic::Argument, "lanewise_argument", Effect::None},
    {Intrinsic::MultiplyHigh, "lanewise_multiply_high", Effect::None},
    {Intrinsic::DotProduct, "lanewise_dot_product", Effect::None},
    {Intrinsic::Negate, "lanewise_negate", Effect::None},
    {Intrinsic::FusesMultiplyAdd, "lanewise_fuses_multiply_add", Effect::None},
    {Intrinsic::SubgroupSize, "lanewise_subgroup_size", Effect::None},
    {Intrinsic::ThreadInSubgroup, "lanewise_thread_in_subgroup", Effect::None},
    {Intrinsic::SubgroupInBlock, "lanewise_subgroup_in_block", Effect::None},
    {Intrinsic::DeviceConstant, "lanewise_device_constant", Effect::None},
    {Intrinsic::HasFullSubgroups, "lanewise_has_full_subgroups", Effect::None},
    {Intrinsic::HasMatrices, "lanewise_has_matrices", Effect::None, true},
    {Intrinsic::Exchange, "lanewise_exchange", Effect::Collective},
    {Intrinsic::SubgroupAgrees, "lanewise_subgroup_agrees", Effect::Unknown},
    {Intrinsic::SubgroupAdd, "lanewise_subgroup_add", Effect::Unknown},
    {Intrinsic::SubgroupMin, "lanewise_subgroup_min", Effect::Unknown},
    {Intrinsic::SubgroupMax, "lanewise_subgroup_max", Effect::Unknown},
    {Intrinsic::SubgroupElect, "lanewise_subgroup_elect", Effect::Unknown},
    {Intrinsic::SubgroupShuffle, "lanewise_subgroup_shuffle", Effect::Unknown},
    {Intrinsic::HoldsInThread, "lanewise_holds_in_thread", Effect::Unknown},
    {Intrinsic::Return, "lanewise_return", Effect::Exit},
    {Intrinsic::Exit, "lanewise_exit", Effect::Exit},
    {Intrinsic::Trap, "lanewise_trap", Effect::Exit},
    {Intrinsic::Print, "lanewise_print", Effect::Unknown},
    {Intrinsic::ProductStep, "lanewise_product_step", Effect::MatrixAccess},
    {Intrinsic::MatrixZero, "lanewise_matrix_zero", Effect::MatrixAccess},
    {Intrinsic::MatrixLoad, "lanewise_matrix_load", Effect::MatrixAccess},
    {Intrinsic::MatrixStore, "lanewise_matrix_store", Effect::MatrixAccess},
    {Intrinsic::MatrixMultiplyAdd, "lanewise_matrix_multiply_add", Effect::MatrixAccess},
    {Intrinsic::AtomicAdd, "lanewise_atomic_add", Effect::AtomicAccess},
    {Intrinsic::AtomicMin, "lanewise_atomic_min", Effect::AtomicAccess},
    {Intrinsic::AtomicMax, "lanewise_atomic_max", Effect::AtomicAccess},
    {Intrinsic::AtomicAnd, "lanewise_atomic_and", Effect::AtomicAccess},
    {Intrinsic::AtomicOr, "lanewise_atomic_or", Effect::AtomicAccess},
    {Intrinsic::AtomicXor, "lanewise_atomic_xor", Effect::AtomicAccess},
    {Intrinsic::CompareAndSwap, "lanewise_compare_and_swap", Effect::AtomicAccess},
};

const Description &describe(Intrinsic op) {
    return *std::find_if(std::begin(descriptions), std::end(descriptions),
                         [&](const Description &d) { return d.op == op; });
}

}  // namespace

Expr make_intrinsic(Intrinsic op, Type type, const std::vector<Expr> &args) {
    const Description &description = describe(op);
    return Call::make(type, std::string(description.name), args,
                      description.effect == Effect::None && !description.is_pinned
                          ? Call::PureIntrinsic
                          : Call::Intrinsic);
}

std::optional<Intrinsic> intrinsic_of(const Call *call) {
    if (call->is_intrinsic() && call->name.compare(0, 9, "lanewise_") == 0) {
        for (const Description &description : descriptions) {
            if (description.name == call->name) {
                return description.op;
            }
        }
    }
    return std::nullopt;
}

Effect effect_of(Intrinsic op) {
    return describe(op).effect;
}

Expr multiply_high(const Expr &a, const Expr &b) {
    return make_intrinsic(Intrinsic::MultiplyHigh, a.type(), {a, b});
}

Expr multiply_high_by_halves(const Expr &a, const Expr &b) {
    const Type type = a.type();
    const Type word = type.with_code(Type::UInt);
    Bindings lets;
    const Expr x = lets.bind(cast(word, a));
    const Expr y = lets.bind(cast(word, b));
    const Expr half = make_const(word, type.bits() / 2);
    const Expr mask = make_const(word, (uint64_t{1} << type.bits() / 2) - 1);
    const Expr lower = ((x & mask) * (y & mask)) >> half;
    const Expr middle = lets.bind((x >> half) * (y & mask) + lower);
    const Expr other_middle = (x & mask) * (y >> half) + (middle & mask);
    Expr high = (x >> half) * (y >> half) + (middle >> half) + (other_middle >> half);
    if (type.is_int()) {
        const Expr sign = make_const(word, type.bits() - 1);
        high = high - (x >> sign) * y - (y >> sign) * x;
    }
    return lets.wrap(cast(type, high));
}

const Call *as_intrinsic(const Expr &e, Intrinsic op) {
    const auto *call = e.as<Call>();
    return call && intrinsic_of(call) == op ? call : nullptr;
}

const std::string *atomic_buffer(const Call *call) {
    const std::optional<Intrinsic> op = intrinsic_of(call);
    if (!op || describe(*op).effect != Effect::AtomicAccess) {
        return nullptr;
    }
    return &call->args[0].as<StringImm>()->value;
}

}  // namespace lanewise
