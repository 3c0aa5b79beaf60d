#include "spirv/verify_printable.h"

#include "control/strengthen_barriers.h"
#include "ir/errors.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

template <typename Node>
void expect(bool holds, const char *fault, const Node &node) {
    if (!holds) {
        internal_error("{} reached the SPIR-V emitter:\n{}", fault, node);
    }
}

class PrintableVerifier : public DeviceCodeMutator {
public:
    explicit PrintableVerifier(int fences) : fences_(fences) {}

    using DeviceCodeMutator::mutate;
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
    using DeviceCodeMutator::visit;

    template <typename Node>
    void verify_access(const Node &node, Type type, const Expr &index, const Expr &predicate) {
        expect(is_const_one(predicate), "a predicated access", node);
        expect(!type.is_bool(), "an access of bool", node);
        expect(index.type().element_of() == Int(32), "an index that is not int32", node);
        if (type.is_scalar()) {
            mutate(index);
            return;
        }
        const std::optional<VectorIndex> vector = VectorIndex::match(index);
        expect(vector && (vector->lanes == 2 || vector->lanes == 4),
               "a vector access that is not two or four dense lanes", node);
        mutate(vector.value_or(VectorIndex{}).cell);
    }

    Expr visit(const Load *op) override {
        verify_access(Expr(op), op->type, op->index, op->predicate);
        return op;
    }

    Stmt visit(const Store *op) override {
        verify_access(Stmt(op), op->value.type(), op->index, op->predicate);
        mutate(op->value);
        return op;
    }

    Stmt visit(const Evaluate *op) override {
        const std::optional<Barrier> barrier = Barrier::match(op);
        expect(!barrier || (barrier->fences & fences_) == fences_, "a barrier with too few fences",
               Stmt(op));
        return DeviceCodeMutator::visit(op);
    }

    Expr visit(const Call *op) override {
        if (op->is_intrinsic(Call::if_then_else)) {
            expect(op->args[0].type().is_scalar(), "a lazy choice for each lane", Expr(op));
        } else if (intrinsic_of(op) != Intrinsic::SubgroupShuffle) {
            for (const Expr &arg : op->args) {
                expect(arg.type().lanes() == op->type.lanes(), "a call of mixed widths", Expr(op));
            }
        }
        return DeviceCodeMutator::visit(op);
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

void verify_printable(const Stmt &kernel) {
    PrintableVerifier(required_fences(kernel)).apply(kernel);
}

}  // namespace lanewise
