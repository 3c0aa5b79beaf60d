#include "ir/forms.h"

#include "ir/intrinsics.h"
#include "ir/nodes.h"

namespace lanewise {

Stmt Barrier::make() const {
    return Evaluate::make(Call::make(Int(32), Call::gpu_thread_barrier, {fences}, Call::Intrinsic));
}

std::optional<Barrier> Barrier::match(const Stmt &s) {
    const auto *evaluate = s.as<Evaluate>();
    const Call *call =
        evaluate ? Call::as_intrinsic(evaluate->value, {Call::gpu_thread_barrier}) : nullptr;
    if (!call) {
        return std::nullopt;
    }
    return Barrier{static_cast<int>(as_const_int(call->args[0]).value_or(Device | Shared))};
}

bool is_exchange(const Stmt &s) {
    return s.as<LetStmt>() && as_intrinsic(s.as<LetStmt>()->value, Intrinsic::Exchange);
}

Expr VectorIndex::make() const {
    return Ramp::make(Mul::make(cell, lanes), 1, lanes);
}

std::optional<VectorIndex> VectorIndex::match(const Expr &index) {
    const auto *ramp = index.as<Ramp>();
    const auto *base = ramp ? ramp->base.as<Mul>() : nullptr;
    if (!base || !is_const(base->b, ramp->lanes) || !is_const_one(ramp->stride)) {
        return std::nullopt;
    }
    return VectorIndex{base->a, ramp->lanes};
}

Stmt CompareAndSwapLoop::make() const {
    const Stmt swap = make_store(load(), desired, load()->index);
    return Atomic::make(func, "", LetStmt::make(old_name, element, lets.wrap(swap)));
}

std::optional<CompareAndSwapLoop> CompareAndSwapLoop::match(const Stmt &s) {
    const auto *atomic = s.as<Atomic>();
    const auto *old = atomic && atomic->mutex_name.empty() ? atomic->body.as<LetStmt>() : nullptr;
    const auto *load = old ? old->value.as<Load>() : nullptr;
    if (!load || load->type.is_vector() || !is_const_one(load->predicate)) {
        return std::nullopt;
    }
    CompareAndSwapLoop loop{atomic->producer_name, old->name, load, {}, {}};
    Stmt rest = old->body;
    for (; const auto *let = rest.as<LetStmt>(); rest = Stmt(let->body)) {
        loop.lets.append({let->name, let->value});
    }
    const auto *store = rest.as<Store>();
    if (!store || store->name != load->name || !equal(store->index, load->index) ||
        !is_const_one(store->predicate)) {
        return std::nullopt;
    }
    loop.desired = store->value;
    return loop;
}

Stmt MatrixArray::make(const Stmt &body) const {
    // No GPU schedule can ask for Halide's own kind of matrix. The extents are only numbers.
    return make_array(name, Int(32), MemoryType::AMXTile,
                      {static_cast<int>(use), static_cast<int>(component), static_cast<int>(count)},
                      body);
}

std::optional<MatrixArray> MatrixArray::match(const Allocate *array) {
    if (array->memory_type != MemoryType::AMXTile) {
        return std::nullopt;
    }
    const auto number = [&](int i) { return as_const_int(array->extents[i]).value_or(0); };
    return MatrixArray{array->name, static_cast<Use>(number(0)),
                       static_cast<table::Component>(number(1)),
                       static_cast<table::DeviceConstant>(number(2))};
}

Expr MathCall::make(Type type, const std::vector<Expr> &args) const {
    return Call::make(type, function + "_f" + std::to_string(bits), args, Call::PureExtern);
}

std::optional<MathCall> MathCall::match(const Call *call) {
    for (const int bits : {16, 32, 64}) {
        const std::string suffix = "_f" + std::to_string(bits);
        if (call->is_extern() && ends_with(call->name, suffix)) {
            return MathCall{call->name.substr(0, call->name.size() - suffix.size()), bits};
        }
    }
    return std::nullopt;
}

bool is_math_call(const Call *call, const std::string &function) {
    const std::optional<MathCall> math = MathCall::match(call);
    return math && math->function == function;
}

}  // namespace lanewise
