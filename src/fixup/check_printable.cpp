#include "fixup/check_printable.h"

#include "fixup/constant_lanes.h"
#include "fixup/strengthen_barriers.h"
#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

template <typename Node>
void expect(bool holds, const char *fault, const Node &node) {
    if (!holds) {
        internal_error("{} reached the SPIR-V emitter:\n{}", fault, node);
    }
}

class PrintableChecker : public ScopedMutator<std::optional<ConstantLanes>> {
public:
    explicit PrintableChecker(int fences) : fences_(fences) {}

    using ScopedMutator::mutate;
    Expr mutate(const Expr &e) override {
        const Type type = e.type();
        expect(type.lanes() <= 4, "a vector of more than four lanes", e);
        expect(!type.is_bfloat() && (!type.is_handle() || e.as<StringImm>()), "an unknown type", e);
        expect(!e.as<Ramp>(), "a Ramp that is no address", e);
        expect(!e.as<VectorReduce>(), "a VectorReduce", e);
        expect(!e.as<Mod>() && (!e.as<Div>() || type.is_float()), "a Euclidean division", e);
        return mutate_operands(e);
    }

private:
    using ScopedMutator::visit;

    template <typename Node>
    void check_access(const Node &node, Type type, const Expr &index, const Expr &predicate) {
        expect(is_const_one(predicate), "a predicated access", node);
        expect(!type.is_bool(), "an access of bool", node);
        expect(index.type().element_of() == Int(32), "an index that is not int32", node);
        if (type.is_scalar()) {
            mutate(index);
            return;
        }
        const auto *ramp = index.as<Ramp>();
        expect(ramp && ramp->lanes == type.lanes() && is_const_one(ramp->stride) &&
                   (ramp->lanes == 2 || ramp->lanes == 4),
               "a vector access that is not two or four dense lanes", node);
        mutate(ramp->base);
    }

    Expr visit(const Load *op) override {
        check_access(Expr(op), op->type, op->index, op->predicate);
        return op;
    }

    Stmt visit(const Store *op) override {
        check_access(Stmt(op), op->value.type(), op->index, op->predicate);
        mutate(op->value);
        return op;
    }

    Expr visit(const Mul *op) override {
        expect(!has_negative_lane(constant_lanes(op->a, scope())) &&
                   !has_negative_lane(constant_lanes(op->b, scope())),
               "a product with a negative constant", Expr(op));
        return ScopedMutator::visit(op);
    }

    Expr visit(const Call *op) override {
        if (op->is_intrinsic(Call::if_then_else)) {
            expect(op->args[0].type().is_scalar(), "a lazy choice for each lane", Expr(op));
        } else if (op->is_intrinsic(Call::gpu_thread_barrier)) {
            expect((as_const_int(op->args[0]).value_or(0) & fences_) == fences_,
                   "a barrier with too few fences", Expr(op));
        } else {
            for (const Expr &arg : op->args) {
                expect(arg.type().lanes() == op->type.lanes(), "a call of mixed widths", Expr(op));
            }
        }
        return ScopedMutator::visit(op);
    }

    std::optional<ConstantLanes> bind_let(const std::string &name, const Expr &value,
                                          Bindings &lets) override {
        lets.append({name, mutate(value)});
        return constant_lanes(value, scope());
    }

    Stmt visit(const Allocate *op) override {
        if (op->memory_type == MemoryType::GPUShared) {
            expect(op->extents.size() == 1, "a shared array that is not flat", op->name);
        } else {
            for (const Expr &extent : op->extents) {
                expect(is_const(extent), "a private array of run-time size", op->name);
            }
        }
        mutate(op->body);
        return op;
    }

    int fences_;
};

}  // namespace

void check_printable(const Stmt &kernel) {
    PrintableChecker(required_fences(kernel)).apply(kernel);
}

}  // namespace lanewise
