#include "ir/kernel.h"

#include <cctype>

namespace lanewise {

bool runs_on_device(const For *loop) {
    return loop->device_api != DeviceAPI::None && loop->device_api != DeviceAPI::Host;
}

Stmt rewrite_kernels(const Stmt &s, const std::function<bool(const For *)> &is_kernel,
                     const std::function<Stmt(const For *)> &rewrite) {
    struct Rewriter : IRMutator {
        std::function<bool(const For *)> is_kernel;
        std::function<Stmt(const For *)> rewrite;

        using IRMutator::mutate;
        using IRMutator::visit;
        Expr mutate(const Expr &e) override { return e; }
        Stmt visit(const For *op) override {
            return is_kernel(op) ? rewrite(op) : IRMutator::visit(op);
        }
    } rewriter;
    rewriter.is_kernel = is_kernel;
    rewriter.rewrite = rewrite;
    return rewriter.mutate(s);
}

KernelLoops find_kernel_loops(const Stmt &kernel) {
    struct Finder : IRVisitor {
        KernelLoops loops;

        using IRVisitor::visit;
        void visit(const For *op) override {
            if (!is_gpu(op->for_type)) {
                return;
            }
            for (int d = 0; d < 3; d++) {
                if (ends_with(op->name, gpu_block_name(d))) {
                    loops.blocks[d] = op;
                } else if (ends_with(op->name, gpu_thread_name(d))) {
                    loops.threads[d] = op;
                }
            }
            op->body.accept(this);
        }
    } finder;
    kernel.accept(&finder);
    return finder.loops;
}

std::string func_of_loop(const std::string &loop_name) {
    for (size_t at = loop_name.find(".s"); at != std::string::npos;
         at = loop_name.find(".s", at + 1)) {
        if (std::isdigit(static_cast<unsigned char>(loop_name[at + 2]))) {
            return loop_name.substr(0, at);
        }
    }
    return loop_name;
}

Stmt DeviceCodeMutator::visit(const For *op) {
    if (!is_gpu(op->for_type)) {
        return IRMutator::visit(op);
    }
    const Stmt body = mutate(op->body);
    return body.same_as(op->body) ? op
                                  : For::make(op->name, op->min, op->extent, op->for_type,
                                              op->partition_policy, op->device_api, body);
}

Stmt DeviceCodeMutator::visit(const Allocate *op) {
    const Stmt body = mutate(op->body);
    return body.same_as(op->body)
               ? op
               : Allocate::make(op->name, op->type, op->memory_type, op->extents, op->condition,
                                body, op->new_expr, op->free_function, op->padding);
}

void for_each_device_node(const Stmt &kernel,
                          const std::function<void(const Expr &, const std::string &)> &action) {
    struct Walker : DeviceFuncMutator {
        std::function<void(const Expr &, const std::string &)> action;

        using DeviceFuncMutator::mutate;
        Expr mutate(const Expr &e) override {
            if (e.defined()) {
                action(e, current_func());
            }
            return DeviceFuncMutator::mutate(e);
        }
    } walker;
    walker.action = action;
    walker.mutate(kernel);
}

}  // namespace lanewise
