#include "printers/retype_memory.h"

#include "ir/errors.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

Expr to_stored(Type stored, const Expr &value) {
    const Type type = value.type();
    const bool as_bits = type.is_float() && !stored.is_float();
    return cast(stored, as_bits ? reinterpret(type.with_code(Type::UInt), value) : value);
}

Expr from_stored(Type type, const Expr &stored) {
    if (type.is_bool()) {
        return stored != make_zero(stored.type());
    }
    const bool as_bits = type.is_float() && !stored.type().is_float();
    return as_bits ? reinterpret(type, cast(type.with_code(Type::UInt), stored))
                   : cast(type, stored);
}

class MemoryRetyper : public DeviceCodeMutator {
public:
    explicit MemoryRetyper(const DeviceProfile &device) : device_(device) {}

private:
    using DeviceCodeMutator::visit;

    Type stored_type(const std::string &name, Type type) const {
        const bool is_array = arrays_.contains(name);
        if (type.bits() >= 32) {
            return type;
        }
        if (is_array && !device_.printer.has_narrow_arrays) {
            return Type(type.is_int() ? Type::Int : Type::UInt, 32, type.lanes());
        }
        if (!is_array && device_.printer.has_typed_buffers && type.is_float()) {
            if (type.is_bfloat()) {
                refuse(current_func(),
                       "uses the buffer {} of bfloat16, and {} has no such format. Store its bits "
                       "as uint16, and reinterpret them.",
                       name, device_.name);
            }
            return type.with_bits(32);
        }
        return type.is_bool() ? type.with_bits(8) : type;
    }

    Expr visit(const Load *op) override {
        const Type stored = stored_type(op->name, op->type);
        if (stored == op->type) {
            return DeviceCodeMutator::visit(op);
        }
        const Expr index = mutate(op->index);
        return from_stored(op->type,
                           make_load(op, stored, index, mutate(op->predicate), op->alignment));
    }

    Stmt visit(const Store *op) override {
        const Type stored = stored_type(op->name, op->value.type());
        if (stored == op->value.type()) {
            return DeviceCodeMutator::visit(op);
        }
        const Expr value = to_stored(stored, mutate(op->value));
        const Expr index = mutate(op->index);
        return make_store(op, value, index, mutate(op->predicate), op->alignment);
    }

    // A texture converts its elements too.
    Expr visit(const Call *op) override {
        if (!op->is_intrinsic({Call::image_load, Call::image_store}) ||
            op->type.element_of() != Float(16)) {
            return DeviceCodeMutator::visit(op);
        }
        const Type stored = op->type.with_bits(32);
        std::vector<Expr> args = mutate(op->args);
        if (op->is_intrinsic(Call::image_load)) {
            return cast(op->type, Call::make(stored, op->name, args, op->call_type));
        }
        args.back() = cast(stored, args.back());
        return Call::make(stored, op->name, args, op->call_type);
    }

    Stmt visit(const Allocate *op) override {
        const ScopedBinding<> array(arrays_, op->name);
        return with_shape(op, stored_type(op->name, op->type), op->extents, mutate(op->body));
    }

    const DeviceProfile &device_;
    Scope<> arrays_;
};

}  // namespace

Stmt retype_memory(const Stmt &kernel, const DeviceProfile &device) {
    return MemoryRetyper(device).apply(kernel);
}

}  // namespace lanewise
