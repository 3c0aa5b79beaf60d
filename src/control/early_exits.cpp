#include "control/early_exits.h"

#include "ir/forms.h"
#include "ir/mutator.h"
#include "ir/statements.h"

namespace lanewise {

Stmt rewrite_early_exits(const Stmt &s, const Uniformity &uniformity, Surroundings surroundings,
                         const std::function<bool(const Stmt &)> &is_wanted,
                         const std::function<Stmt(const Stmt &, bool is_clean)> &rewrite) {
    Contains has_barrier(is_collective_statement);
    Contains has_wanted(is_wanted);
    Contains has_divergent(
        [&](const Stmt &node) { return is_wanted(node) && uniformity.of(node).control; });
    bool &idle = surroundings.has_idle_threads;

    const std::function<Stmt(const Stmt &, bool)> walk = [&](const Stmt &node,
                                                             bool barrier_follows) -> Stmt {
        if (!has_wanted(node)) {
            return node;
        }
        if (is_wanted(node)) {
            const bool is_clean = !barrier_follows || (!idle && !has_divergent(node));
            idle = idle || !is_clean;
            return rewrite(node, is_clean);
        }
        if (const auto *block = node.as<Block>()) {
            const Stmt first = walk(block->first, barrier_follows || has_barrier(block->rest));
            return Block::make(first, walk(block->rest, barrier_follows));
        }
        if (const auto *branch = node.as<IfThenElse>()) {
            // The arms of a branch that parts the threads are run one after the other.
            const bool in_turn = idle || uniformity.of(node).value;
            const bool idle_before = idle;
            const Stmt then_case = walk(
                branch->then_case, barrier_follows || (in_turn && has_barrier(branch->else_case)));
            const bool idle_after_then = std::exchange(idle, idle_before);
            const Stmt else_case = walk(branch->else_case, barrier_follows);
            idle = idle || idle_after_then;
            return IfThenElse::make(branch->condition, then_case, else_case);
        }
        if (const auto *loop = node.as<For>(); loop && !is_gpu(loop->for_type)) {
            barrier_follows = barrier_follows || has_barrier(node);
            idle = idle || (barrier_follows && has_divergent(node));
        }
        return map_children(node, [&](const Stmt &child) { return walk(child, barrier_follows); });
    };
    return walk(s, surroundings.barrier_follows);
}

}  // namespace lanewise
