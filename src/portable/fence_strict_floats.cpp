#include "portable/fence_strict_floats.h"

#include "ir/expressions.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class StrictFloatFencer : public DeviceCodeMutator {
public:
    explicit StrictFloatFencer(Bindings &host) : host_(host) {}

private:
    using DeviceCodeMutator::visit;

    Expr visit(const Call *op) override {
        Expr call = DeviceCodeMutator::visit(op);
        const bool is_multiply_add = op->name == "fma_f32" || op->name == "fma_f64";
        if (!op->is_strict_float_intrinsic() && !is_multiply_add) {
            return call;
        }
        Expr plain = is_multiply_add ? call : unstrictify_float(call.as<Call>());
        if (!op->type.is_float()) {
            return plain;
        }
        const Type bits = op->type.with_code(Type::UInt);
        const Expr zero = broadcast_to(cast(bits.element_of(), hidden_zero()), bits.lanes());
        return reinterpret(op->type, reinterpret(bits, plain) ^ zero);
    }

    Expr hidden_zero() {
        if (zero_.empty()) {
            zero_ = fresh_name("zero");
            host_.append({zero_, make_zero(UInt(32))});
        }
        return Variable::make(UInt(32), zero_);
    }

    Bindings &host_;
    std::string zero_;
};

}  // namespace

Stmt fence_strict_floats(const Stmt &kernel, Bindings &host) {
    return StrictFloatFencer(host).apply(kernel);
}

}  // namespace lanewise
