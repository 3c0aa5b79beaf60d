#include "ir/kernel.h"

#include "ir/bindings.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

#include <cctype>

namespace lanewise {

bool runs_on_device(const For *loop) {
    return loop->device_api != DeviceAPI::None && loop->device_api != DeviceAPI::Host;
}

bool has_device_loop(const Stmt &s) {
    const auto is_device_loop = [](const Stmt &node) {
        return node.as<For>() && runs_on_device(node.as<For>());
    };
    return find_statement(s, is_device_loop).defined();
}

bool is_lane_loop(const Stmt &s) {
    return s.as<For>() && s.as<For>()->for_type == ForType::GPULane;
}

bool is_thread_loop(const Stmt &s) {
    return is_lane_loop(s) || (s.as<For>() && s.as<For>()->for_type == ForType::GPUThread);
}

Stmt rewrite_kernels(const Stmt &s, const std::function<bool(const For *)> &is_kernel,
                     const std::function<Stmt(const For *)> &rewrite) {
    struct Rewriter : Mutator {
        std::function<bool(const For *)> is_kernel;
        std::function<Stmt(const For *)> rewrite;

        using Mutator::mutate;
        using Mutator::visit;
        Expr mutate(const Expr &e) override { return e; }
        Stmt visit(const For *op) override {
            return is_kernel(op) ? rewrite(op) : Mutator::visit(op);
        }
    } rewriter;
    rewriter.is_kernel = is_kernel;
    rewriter.rewrite = rewrite;
    return rewriter.apply(s);
}

KernelLoops find_kernel_loops(const Stmt &kernel) {
    KernelLoops loops;
    for_each_statement(kernel, [&](const Stmt &s) {
        const auto *loop = s.as<For>();
        for (int d = 0; d < 3 && loop && is_gpu(loop->for_type); d++) {
            if (ends_with(loop->name, gpu_block_name(d))) {
                loops.blocks[d] = loop;
            } else if (ends_with(loop->name, gpu_thread_name(d))) {
                loops.threads[d] = loop;
            }
        }
    });
    return loops;
}

int BlockShape::extent(int dimension) const {
    const For *loop = loops_[dimension];
    return loop ? static_cast<int>(as_const_int(extent_of(loop)).value_or(0)) : 1;
}

std::optional<int> BlockShape::size() const {
    constexpr int most = 1 << 16;
    int64_t threads = 1;
    for (int d = 0; d < 3 && threads <= most; d++) {
        threads *= std::max(extent(d), 0);
    }
    return threads > 0 && threads <= most ? std::optional<int>(threads) : std::nullopt;
}

Expr BlockShape::row() const {
    Expr row = 0;
    for (const For *loop : {loops_[2], loops_[1]}) {
        row = loop ? row * extent_of(loop) + Variable::make(Int(32), loop->name) : row;
    }
    return simplify(row);
}

Expr BlockShape::rows() const {
    return simplify((loops_[1] ? extent_of(loops_[1]) : 1) *
                    (loops_[2] ? extent_of(loops_[2]) : 1));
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

Stmt with_prologue(const Stmt &kernel, const Bindings &lets) {
    const auto *loop = kernel.as<For>();
    return with_body(loop, lets.wrap(loop->body));
}

std::string func_of_kernel(const Stmt &kernel) {
    return kernel.as<For>() ? func_of_loop(kernel.as<For>()->name) : "";
}

std::set<std::string> funcs_produced_in(const Stmt &s) {
    std::set<std::string> names;
    for_each_statement(s, [&](const Stmt &node) {
        if (const auto *marker = node.as<ProducerConsumer>(); marker && marker->is_producer) {
            names.insert(marker->name);
        }
    });
    return names;
}

void for_each_device_node(const Stmt &kernel,
                          const std::function<void(const Expr &, const std::string &)> &action) {
    struct Walker : DeviceCodeMutator {
        std::function<void(const Expr &, const std::string &)> action;

        using DeviceCodeMutator::mutate;
        Expr mutate(const Expr &e) override {
            if (e.defined()) {
                action(e, current_func());
            }
            return DeviceCodeMutator::mutate(e);
        }
    } walker;
    walker.action = action;
    walker.apply(kernel);
}

}  // namespace lanewise
