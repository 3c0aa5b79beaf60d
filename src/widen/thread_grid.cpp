#include "widen/thread_grid.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/nodes.h"
#include "ir/statements.h"

#include <algorithm>

namespace lanewise {
namespace {

/// `s` without the Frees that follow it.
Stmt without_frees(const Stmt &s) {
    const auto *block = s.as<Block>();
    if (!block) {
        return s;
    }
    const auto is_not_free = [](const Stmt &other) {
        return !other.as<Free>() && !other.as<Block>();
    };
    return find_statement(block->rest, is_not_free).defined() ? s : block->first;
}

}  // namespace

std::optional<ThreadGrid> ThreadGrid::of(const Stmt &kernel) {
    const KernelLoops loops = find_kernel_loops(kernel);
    const std::optional<int64_t> threads =
        loops.threads[0] ? as_const_int(extent_of(loops.threads[0])) : std::nullopt;
    if (!threads || *threads < 1 || !loops.blocks[0]) {
        return std::nullopt;
    }
    ThreadGrid grid;
    grid.kernel_ = kernel;
    grid.memory_ = find_kernel_memory(kernel);
    grid.block_loop_ = loops.blocks[0];
    grid.threads_ = static_cast<int>(*threads);

    Bindings lets;
    Scope<> locals;
    for (Stmt s = kernel; grid.loops_.empty() || grid.loops_.back() != loops.threads[0];) {
        s = without_frees(s);
        if (const auto *let = s.as<LetStmt>(); let && !any_node(let->value, is_hazardous)) {
            lets.append({let->name, let->value});
            locals.push(let->name);
            s = let->body;
        } else if (const auto *array = s.as<Allocate>();
                   array && !expr_uses_vars(stride_of_copies(array), locals)) {
            grid.nest_.push_back(std::exchange(s, Stmt(array->body)));
        } else if (const auto *loop = s.as<For>(); loop && is_gpu(loop->for_type) &&
                                                   is_const_zero(loop->min) &&
                                                   !expr_uses_vars(extent_of(loop), locals)) {
            locals.push(loop->name);
            grid.loops_.push_back(loop);
            grid.nest_.push_back(std::exchange(s, Stmt(loop->body)));
        } else {
            return std::nullopt;
        }
    }
    grid.body_ = lets.wrap(grid.thread_loop()->body);
    return grid;
}

const Allocate *ThreadGrid::shared_array(const std::string &name) const {
    const auto found = std::find_if(memory_.shared.begin(), memory_.shared.end(),
                                    [&](const Allocate *array) { return array->name == name; });
    return found == memory_.shared.end() ? nullptr : *found;
}

Expr ThreadGrid::stride_of_copies(const Allocate *array) {
    const int per_block = 16 / array->type.bytes();
    Expr elements = 1;
    for (const Expr &extent : array->extents) {
        elements *= extent;
    }
    return simplify((elements + (per_block - 1)) / per_block * per_block);
}

Expr ThreadGrid::shared_bytes() const {
    Expr bytes = make_zero(Float(32));
    for (const Allocate *array : memory_.shared) {
        bytes += cast<float>(stride_of_copies(array)) * array->type.bytes();
    }
    return simplify(bytes);
}

Stmt ThreadGrid::rebuild(const Expr &blocks, const Expr &copies, const Stmt &body) const {
    Stmt result = body;
    for (const Stmt &level : reverse_view(nest_)) {
        if (const auto *array = level.as<Allocate>()) {
            result = with_shape(array, array->type, {simplify(stride_of_copies(array) * copies)},
                                Block::make(result, Free::make(array->name)));
        } else {
            const auto *loop = level.as<For>();
            result = with_bounds(loop, 0, loop == block_loop_ ? blocks : extent_of(loop), result);
        }
    }
    return result;
}

}  // namespace lanewise
