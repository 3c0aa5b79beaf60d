#include "ir/effects.h"

#include "ir/expressions.h"
#include "ir/intrinsics.h"

namespace lanewise {
namespace {

constexpr std::pair<Call::IntrinsicOp, Effect> halides_intrinsics[] = {
    {Call::div_round_to_zero, Effect::MayFault},
    {Call::mod_round_to_zero, Effect::MayFault},
    {Call::gpu_thread_barrier, Effect::Collective},
};

Effect effect_of_node(const Expr &e) {
    return e.as<Call>() ? effect_of(e.as<Call>()) : Effect::None;
}

}  // namespace

Effect effect_of(const Call *call) {
    if (const std::optional<Intrinsic> own = intrinsic_of(call)) {
        return effect_of(*own);
    }
    for (const auto &[op, effect] : halides_intrinsics) {
        if (call->is_intrinsic(op)) {
            return effect;
        }
    }
    return call->is_pure() ? Effect::None : Effect::Unknown;
}

bool has_own_side_effect(const Expr &e) {
    const Effect effect = effect_of_node(e);
    return effect != Effect::None && effect != Effect::MayFault;
}

bool has_side_effects(const Expr &e) {
    return any_node(e, has_own_side_effect);
}

bool is_collective(const Expr &e) {
    return effect_of_node(e) == Effect::Collective;
}

bool is_hazardous(const Expr &e) {
    return is_load(e) || effect_of_node(e) != Effect::None;
}

}  // namespace lanewise
