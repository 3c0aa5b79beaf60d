#include "optimize/use_dot_products.h"

#include "device/profile.h"
#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

/// The 8-bit integers that `e` is an exact widening of. Undefined if there are none.
Expr as_bytes(const Expr &e) {
    if (e.type().bits() == 8) {
        return e;
    }
    if (const auto *cast = e.as<Cast>(); cast && cast->type.can_represent(cast->value.type())) {
        return as_bytes(cast->value);
    }
    if (const auto *broadcast = e.as<Broadcast>()) {
        const Expr bytes = as_bytes(broadcast->value);
        return bytes.defined() ? Broadcast::make(bytes, broadcast->lanes) : Expr();
    }
    return {};
}

struct ByteProduct {
    Expr a, b;
};

/// The bytes whose exact product is `e`.
std::optional<ByteProduct> as_byte_product(const Expr &e) {
    if (!e.type().is_int_or_uint()) {
        return std::nullopt;
    }
    std::optional<ByteProduct> product;
    if (const auto *cast = e.as<Cast>()) {
        product = as_byte_product(cast->value);
    } else if (const auto *mul = e.as<Mul>()) {
        product = {as_bytes(mul->a), as_bytes(mul->b)};
    }
    const bool is_exact =
        product && product->a.defined() && product->b.defined() &&
        e.type().can_represent(ConstantInterval::bounds_of_type(product->a.type()) *
                               ConstantInterval::bounds_of_type(product->b.type()));
    return is_exact ? product : std::nullopt;
}

class UseDotProducts : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    Expr visit(const VectorReduce *op) override {
        const int words = op->value.type().lanes() / 4;
        const int factor = op->value.type().lanes() / op->type.lanes();
        const std::optional<ByteProduct> product = as_byte_product(op->value);
        if (op->op != VectorReduce::Add || factor % 4 != 0 || !product) {
            return DeviceCodeMutator::visit(op);
        }

        Bindings lets;
        const auto pack = [&](const Expr &bytes) {
            const Type type = bytes.type().with_bits(32).with_lanes(words);
            return lets.bind(Reinterpret::make(type, mutate(bytes)), "words");
        };
        const Expr a = pack(product->a), b = pack(product->b);
        std::vector<Expr> dots;
        dots.reserve(words);
        for (int i = 0; i < words; i++) {
            dots.push_back(
                make_intrinsic(Intrinsic::DotProduct, Int(32), {lane_of(a, i), lane_of(b, i)}));
        }
        const Expr sums = cast(op->type.with_lanes(words), concat(dots));
        return lets.wrap(factor == 4 ? sums : VectorReduce::make(op->op, sums, op->type.lanes()));
    }
};

}  // namespace

Stmt use_dot_products(const Stmt &kernel, const DeviceProfile &device) {
    return device.has(table::DotProduct) ? UseDotProducts().apply(kernel) : kernel;
}

}  // namespace lanewise
