#include "ir/shared_arrays.h"

#include "ir/expressions.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

/// Puts the array `guest` at the end of the allocation `host`.
class ArrayAppender : public Mutator {
public:
    ArrayAppender(const Allocate *host, std::string guest, Type type, Expr extent)
        : host_(host), guest_(std::move(guest)), guest_bytes_(type.bytes()),
          guest_extent_(std::move(extent)) {
        Expr bytes = host_bytes();
        for (const Expr &host_extent : host->extents) {
            bytes *= host_extent;
        }
        first_ = simplify((bytes + (guest_bytes_ - 1)) / guest_bytes_);
    }

private:
    using Mutator::visit;

    int host_bytes() const { return host_->type.bytes() * host_->type.lanes(); }

    Expr moved(const Expr &index) {
        return broadcast_to(first_, index.type().lanes()) + mutate(index);
    }

    Expr visit(const Load *op) override {
        return op->name == guest_
                   ? make_load(host_->name, op->type, moved(op->index), mutate(op->predicate))
                   : Mutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        return op->name == guest_ ? make_store(host_->name, mutate(op->value), moved(op->index),
                                               mutate(op->predicate))
                                  : Mutator::visit(op);
    }

    Stmt visit(const Allocate *op) override {
        if (op != host_) {
            return Mutator::visit(op);
        }
        // The allocation is aligned for its own type alone.
        const Type type = guest_bytes_ > 4 && guest_bytes_ > host_bytes() ? UInt(64) : op->type;
        const int cell = type.bytes() * type.lanes();
        const Expr bytes = (first_ + guest_extent_) * guest_bytes_;
        return with_shape(op, type, {simplify((bytes + (cell - 1)) / cell)}, mutate(op->body));
    }

    const Allocate *host_;
    std::string guest_;
    int guest_bytes_;
    Expr guest_extent_;
    Expr first_;
};

}  // namespace

Stmt add_shared_array(const Stmt &kernel, const std::string &name, Type type, const Expr &extent,
                      bool several) {
    const KernelMemory memory = find_kernel_memory(kernel);
    if (!memory.shared.empty() && !several) {
        return ArrayAppender(memory.shared[0], name, type, extent).apply(kernel);
    }
    Contains has_blocks([](const Stmt &node) {
        return node.as<For>() && node.as<For>()->for_type == ForType::GPUBlock;
    });
    const std::function<Stmt(const Stmt &)> in_innermost_block = [&](const Stmt &s) {
        return map_children(s, [&](const Stmt &child) {
            if (has_blocks(child)) {
                return in_innermost_block(child);
            }
            return s.as<For>() ? make_array(name, type, MemoryType::GPUShared, extent,
                                            Block::make(child, Free::make(name)))
                               : child;
        });
    };
    return in_innermost_block(kernel);
}

Stmt without_free(const Stmt &s, const std::string &name) {
    if (const auto *release = s.as<Free>(); release && release->name == name) {
        return Evaluate::make(0);
    }
    return map_children(s, [&](const Stmt &child) { return without_free(child, name); });
}

}  // namespace lanewise
