#include "control/votes.h"

#include "control/control_statements.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

constexpr int leave_word = 0;
constexpr int maximum_word = 1;
constexpr int vote_words = 2;
constexpr int word_bytes = 4;

Stmt reset(const Stmt &kernel, int word) {
    Expr is_first;
    for (const For *loop : find_kernel_loops(kernel).threads) {
        if (loop) {
            const Expr at_start = Variable::make(Int(32), loop->name) == 0;
            is_first = is_first.defined() ? is_first && at_start : at_start;
        }
    }
    const Stmt store = make_store(vote_buffer, 0, word);
    return Block::make(is_first.defined() ? IfThenElse::make(is_first, store) : store,
                       Barrier().make());
}

/// Needs a barrier before it. The one inside keeps later stores from changing what a slow thread
/// reads.
Stmt read_vote(int word, const std::function<Stmt(const Expr &)> &use) {
    const std::string name = "vote." + unique_name('l');
    return LetStmt::make(name, make_load(vote_buffer, Int(32), word),
                         Block::make(Barrier().make(), use(Variable::make(Int(32), name))));
}

/// Puts the votes at the end of the allocation `host`.
class VoteMover : public Mutator {
public:
    explicit VoteMover(const Allocate *host) : host_(host) {
        Expr bytes = element_bytes();
        for (const Expr &extent : host->extents) {
            bytes *= extent;
        }
        first_word_ = simplify((bytes + (word_bytes - 1)) / word_bytes);
    }

private:
    using Mutator::visit;

    int element_bytes() const { return host_->type.bytes() * host_->type.lanes(); }

    Expr visit(const Load *op) override {
        return op->name == vote_buffer ? make_load(host_->name, op->type, first_word_ + op->index)
                                       : Mutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        return op->name == vote_buffer ? make_store(host_->name, op->value, first_word_ + op->index)
                                       : Mutator::visit(op);
    }

    Stmt visit(const Allocate *op) override {
        if (op != host_) {
            return Mutator::visit(op);
        }
        const Expr bytes = (first_word_ + vote_words) * word_bytes;
        const Expr extent = simplify((bytes + (element_bytes() - 1)) / element_bytes());
        return with_shape(op, op->type, {extent}, mutate(op->body));
    }

    const Allocate *host_;
    Expr first_word_;
};

Stmt allocate_in_innermost_block(const Stmt &s) {
    Contains has_blocks([](const Stmt &node) {
        return node.as<For>() && node.as<For>()->for_type == ForType::GPUBlock;
    });
    return map_children(s, [&](const Stmt &child) {
        if (has_blocks(child)) {
            return allocate_in_innermost_block(child);
        }
        return s.as<For>() ? make_array(vote_buffer, Int(32), MemoryType::GPUShared, vote_words,
                                        Block::make(child, Free::make(vote_buffer)))
                           : child;
    });
}

}  // namespace

Stmt open_vote_to_leave(const Stmt &kernel) {
    return reset(kernel, leave_word);
}

Stmt vote_to_leave() {
    return make_store(vote_buffer, 1, leave_word);
}

Stmt leave_if_voted(int fences) {
    return Block::make(Barrier{fences | Barrier::Shared}.make(),
                       read_vote(leave_word, [](const Expr &v) {
                           return IfThenElse::make(v != 0, make_statement(Intrinsic::Return));
                       }));
}

// Halide's IR has no while loop, so the workgroup settles the maximum one bit at a time.
Stmt vote_for_maximum(const Stmt &kernel, const Expr &value,
                      const std::function<Stmt(const Expr &)> &use) {
    constexpr int bits = 31;
    const std::string round = "vote.round." + unique_name('l');
    const Expr bit = Expr(1 << (bits - 1)) >> cast(UInt(32), Variable::make(Int(32), round));
    const Stmt raise = read_vote(maximum_word, [&](const Expr &so_far) {
        return IfThenElse::make(value >= so_far + bit,
                                make_store(vote_buffer, so_far + bit, maximum_word));
    });
    const Stmt rounds = make_loop(round, bits, Block::make(Barrier().make(), raise));
    return Block::make(
        {reset(kernel, maximum_word), rounds, Barrier().make(), read_vote(maximum_word, use)});
}

Stmt allocate_votes(const Stmt &kernel, const ControlFeatures &features) {
    const KernelMemory memory = find_kernel_memory(kernel);
    if (!memory.find_buffer(vote_buffer)) {
        return kernel;
    }
    if (memory.shared.empty() || features.has_several_shared_allocations) {
        return allocate_in_innermost_block(kernel);
    }
    return VoteMover(memory.shared[0]).apply(kernel);
}

}  // namespace lanewise
