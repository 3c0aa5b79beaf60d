#include "lower/warn_of_thread_slices.h"

#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"

#include <algorithm>

namespace lanewise {
namespace {

/// A Func is a thread's own if no barrier lies between its production and its use.
class ThreadSliceFinder : public IRVisitor {
public:
    std::set<std::string> funcs;

private:
    using IRVisitor::visit;

    void visit(const ProducerConsumer *op) override {
        if (!op->is_producer && in_branch_ && produced_since_barrier_.count(op->name) != 0) {
            funcs.insert(op->name);
        }
        const ScopedValue<std::string> producer(producer_, op->is_producer ? op->name : producer_);
        op->body.accept(this);
    }

    void visit(const Store *op) override {
        if (!producer_.empty() && !private_arrays_.contains(op->name)) {
            produced_since_barrier_.insert(producer_);
        }
    }

    void visit(const Call *op) override {
        if (op->is_intrinsic(Call::gpu_thread_barrier)) {
            produced_since_barrier_.clear();
        }
    }

    void visit(const IfThenElse *op) override {
        const ScopedValue<bool> branch(in_branch_, true);
        IRVisitor::visit(op);
    }

    void visit(const Allocate *op) override {
        const ScopedBinding<> array(op->memory_type != MemoryType::GPUShared, private_arrays_,
                                    op->name);
        op->body.accept(this);
    }

    Scope<> private_arrays_;
    std::set<std::string> produced_since_barrier_;
    std::string producer_;
    bool in_branch_ = false;
};

void warn(const std::string &sign) {
    _halide_user_warning << fmt::format(
        "Lanewise: {}. If each GPU thread keeps its own copy of a Func in shared or heap memory, "
        "and another stage of the kernel has more threads, Halide 21 allocates too little and the "
        "results are wrong. Fix that Func's size with bound_extent() and keep it in registers, or "
        "compute it at the block level.\n",
        sign);
}

}  // namespace

void warn_of_thread_slices(const Stmt &kernel) {
    const KernelMemory memory = find_kernel_memory(kernel);
    if (!memory.has_barriers) {
        return;
    }
    // Halide's simplifier deletes what follows an access that it can prove out of bounds.
    if (std::none_of(memory.buffers.begin(), memory.buffers.end(),
                     [](const DeviceBuffer &buffer) { return buffer.written; })) {
        warn(fmt::format("the kernel of Func \"{}\" stores no result",
                         func_of_loop(kernel.as<For>()->name)));
    }
    ThreadSliceFinder finder;
    kernel.accept(&finder);
    for (const std::string &func : finder.funcs) {
        warn(fmt::format("Func \"{}\" may have too little memory", func));
    }
}

}  // namespace lanewise
