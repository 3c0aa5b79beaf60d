#include "diagnose/thread_slices.h"

#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

/// Whether `s` is an allocation that Halide will keep out of private memory in a thread loop.
bool is_sliced(const Stmt &s) {
    const auto *array = s.as<Allocate>();
    return array &&
           (array->memory_type == MemoryType::Heap || array->memory_type == MemoryType::GPUShared ||
            (array->memory_type == MemoryType::Auto && array->constant_allocation_size() == 0));
}

using ThreadCounts = std::array<Expr, 3>;

/// The threads of a block, as expressions of the host. Halide's own fusion has the answer.
ThreadCounts block_shape(const Stmt &kernel) {
    const Stmt fused = fuse_gpu_thread_loops(kernel);
    const KernelLoops loops = find_kernel_loops(fused);
    ThreadCounts shape;
    for (int d = 0; d < 3; d++) {
        // The kernel has lets of the same names as those in an extent, and Halide forbids
        // shadowing.
        shape[d] = loops.threads[d] ? substitute_in_all_lets(extent_of(loops.threads[d])) : 1;
    }
    return shape;
}

class SliceSizer : public Mutator {
public:
    explicit SliceSizer(Stmt kernel) : kernel_(std::move(kernel)) {}

private:
    using Mutator::visit;

    /// A loop around a slice gets the block's extent, under the guard that fusion would add anyway.
    Stmt visit(const For *op) override {
        if (!is_thread_loop(op)) {
            return Mutator::visit(op);
        }
        if (!find_statement(op, is_sliced).defined()) {
            return op;
        }
        if (!shape_[0].defined()) {
            shape_ = block_shape(kernel_);
        }
        const int d = dimension_of(op);
        const ScopedValue<bool> enclosing(is_enclosing_[d], true);
        const ScopedValue<bool> in_threads(is_in_threads_, true);
        const Stmt body = mutate(op->body);
        if (can_prove(extent_of(op) == shape_[d])) {
            return with_body(op, body);
        }
        const Expr is_own = Variable::make(Int(32), op->name) < op->min + extent_of(op);
        return with_bounds(op, op->min, shape_[d], IfThenElse::make(is_own, body));
    }

    /// The array itself makes up for the dimensions that have no loop around it.
    Stmt visit(const Allocate *op) override {
        if (!is_in_threads_ || !is_sliced(op)) {
            return Mutator::visit(op);
        }
        std::vector<Expr> extents = op->extents;
        for (int d = 0; d < 3; d++) {
            if (!is_enclosing_[d] && !is_const_one(shape_[d])) {
                extents.push_back(shape_[d]);
            }
        }
        const Stmt body = mutate(op->body);
        return extents.size() == op->extents.size() ? with_body(op, body)
                                                    : with_shape(op, op->type, extents, body);
    }

    static int dimension_of(const For *loop) {
        return ends_with(loop->name, gpu_thread_name(0))   ? 0
               : ends_with(loop->name, gpu_thread_name(1)) ? 1
                                                           : 2;
    }

    Stmt kernel_;
    ThreadCounts shape_;
    std::array<bool, 3> is_enclosing_{};
    bool is_in_threads_ = false;
};

}  // namespace

Stmt size_thread_slices(const Stmt &kernel) {
    return SliceSizer(kernel).apply(kernel);
}

}  // namespace lanewise
