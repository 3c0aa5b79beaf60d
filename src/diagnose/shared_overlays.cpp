#include "diagnose/shared_overlays.h"

#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "lanewise/passes.h"

namespace lanewise {
namespace {

bool is_for_the_block(const Allocate *array) {
    return array->memory_type != MemoryType::Register && array->memory_type != MemoryType::Stack;
}

bool is_accessed_in(const Stmt &s, const std::string &name) {
    return any_expression(
        s, [&](const Expr &e) { return e.as<Load>() && e.as<Load>()->name == name; });
}

class OverlayProtector : public Mutator {
public:
    explicit OverlayProtector(const For *kernel) {
        // With one array for each type, Halide overlays only elements of that type.
        if (!ControlFeatures::of(kernel->device_api).has_several_shared_allocations) {
            for_each_statement(kernel, [&](const Stmt &s) {
                if (const auto *array = s.as<Allocate>()) {
                    widest_bytes_ = std::max(widest_bytes_, array->type.bytes());
                }
            });
        }
    }

private:
    using Mutator::visit;

    Stmt visit(const For *op) override {
        const ScopedValue<bool> in_threads(is_in_threads_, is_in_threads_ || is_thread_loop(op));
        Stmt body = mutate(op->body);
        if (!is_in_threads_ && !is_gpu(op->for_type) && has_statement<Allocate>(body)) {
            Expr mention;
            for (const Allocate *array : arrays_) {
                if (is_accessed_in(body, array->name)) {
                    // Halide's simplifier removes this, after the memory has been laid out.
                    const Expr load = make_load(array->name, array->type, 0);
                    const Expr unused = And::make(const_false(), EQ::make(load, load));
                    mention = mention.defined() ? And::make(mention, unused) : unused;
                }
            }
            body = mention.defined() ? Block::make(body, Evaluate::make(mention)) : body;
        }
        return with_body(op, body);
    }

    Stmt visit(const Allocate *op) override {
        const bool is_private =
            !is_for_the_block(op) || (is_in_threads_ && op->memory_type == MemoryType::Auto &&
                                      op->constant_allocation_size() != 0);
        if (is_private) {
            return Mutator::visit(op);
        }
        arrays_.push_back(op);
        const Stmt body = mutate(op->body);
        arrays_.pop_back();

        const int multiple = std::max(1, widest_bytes_ / op->type.bytes());
        Expr elements = 1;
        for (const Expr &extent : op->extents) {
            elements *= extent;
        }
        if (can_prove(elements % multiple == 0)) {
            return with_body(op, body);
        }
        return with_shape(op, op->type,
                          {simplify((elements + (multiple - 1)) / multiple * multiple)}, body);
    }

    std::vector<const Allocate *> arrays_;
    int widest_bytes_ = 1;
    bool is_in_threads_ = false;
};

}  // namespace

Stmt protect_shared_overlays(const Stmt &kernel) {
    return OverlayProtector(kernel.as<For>()).apply(kernel);
}

}  // namespace lanewise
