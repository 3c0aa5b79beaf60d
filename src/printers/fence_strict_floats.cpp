#include "printers/fence_strict_floats.h"

#include "ir/forms.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/opaque_zero.h"

namespace lanewise {
namespace {

class StrictFloatFencer : public DeviceCodeMutator {
public:
    explicit StrictFloatFencer(OpaqueZero zero) : zero_(std::move(zero)) {}

private:
    using DeviceCodeMutator::visit;

    Expr visit(const Call *op) override {
        Expr call = DeviceCodeMutator::visit(op);
        const bool is_multiply_add = is_math_call(op, "fma");
        if (!op->is_strict_float_intrinsic() && !is_multiply_add) {
            return call;
        }
        Expr plain = is_multiply_add ? call : unstrictify_float(call.as<Call>());
        if (!op->type.is_float()) {
            return plain;
        }
        const Type bits = op->type.with_code(Type::UInt);

        return reinterpret(op->type, reinterpret(bits, plain) ^ zero_.as(bits));
    }

    OpaqueZero zero_;
};

}  // namespace

Stmt fence_strict_floats(const Stmt &kernel, Bindings &host) {
    return StrictFloatFencer(OpaqueZero::from_host(host)).apply(kernel);
}

Stmt fence_bound_strict_floats(const Stmt &kernel) {
    Bindings prologue;
    const Stmt fenced = StrictFloatFencer(OpaqueZero::from_launch(prologue)).apply(kernel);
    return with_prologue(fenced, prologue);
}

}  // namespace lanewise
