#include "widen/widen_threads.h"

#include "ir/nodes.h"
#include "ir/unique_names.h"
#include "memory/realigned_store.h"
#include "widen/choose_width.h"
#include "widen/find_obstacle.h"
#include "widen/interleave_stores.h"
#include "widen/steady_state.h"
#include "widen/unroll_sliding_loops.h"
#include "widen/vectorize_threads.h"

namespace lanewise {
namespace {

/// Whether a launch has threads enough to keep a large GPU busy with a sixteenth of them.
Expr is_large_enough(const ThreadGrid &grid) {
    constexpr int least_threads = 1 << 19;
    Expr threads = make_const(Float(32), 1);  // the product of six extents may overflow any integer
    for (const For *loop : grid.loops()) {
        threads *= cast<float>(extent_of(loop));
    }
    return simplify(threads >= make_const(Float(32), least_threads));
}

/// Each original block has `threads_per_block` of the new threads in x.
Stmt assemble_kernel(const ThreadGrid &grid, const SteadyState &steady, const Expr &is_wanted,
                     int width, Bindings &host) {
    const int threads_per_block = grid.threads_at(width);
    const int group = grid.blocks_at(width);

    const Expr blocks = extent_of(grid.block_loop());
    const Expr first = host.bind(simplify(steady.first_block), "steady.first");
    const Expr last = host.bind(simplify(min(steady.last_block, blocks - 1)), "steady.last");
    const Expr is_wide =
        host.bind(simplify(is_wanted && first <= last &&
                           grid.shared_bytes() * group <= most_widened_shared_bytes),
                  "is_wide");
    const Expr count = host.bind(select(is_wide, last - first + 1, 0), "steady.count");
    const Expr wide_blocks = host.bind(select(is_wide, last / group + 1, 0), "wide_blocks");

    // One let serves both kinds of block, so that the runtime can bound the indices of either.
    const std::string block_name = grid.block_loop()->name;
    const Expr block = Variable::make(Int(32), block_name);
    Bindings common;
    const Expr edge = common.bind(block - wide_blocks, "edge");
    const Expr start = common.bind(
        select(block < wide_blocks, block * group, select(edge < first, edge, edge + count)),
        "block");

    Bindings place;
    const Expr thread = Variable::make(Int(32), grid.thread_loop()->name);
    const Expr member = place.bind(thread / threads_per_block, "member");
    const Expr own_block = place.bind(start + member, "block");
    const Expr first_thread = place.bind(thread % threads_per_block * width, "thread");
    Expr has_work = first <= own_block && own_block <= last;
    if (group * threads_per_block < grid.threads()) {
        has_work = has_work && member < group;
    }
    const Stmt wide =
        interleave_stores(vectorize_threads(substitute(block_name, own_block, steady.body), grid,
                                            {width, first_thread, member})
                              .body,
                          buffers_written_once(grid.kernel()));

    const Stmt body =
        IfThenElse::make(block < wide_blocks, place.wrap(IfThenElse::make(has_work, wide)),
                         substitute(block_name, start, grid.body()));
    const Expr copies = is_const(grid.shared_bytes()) ? group : select(is_wide, group, 1);
    return with_unique_names(grid.rebuild(wide_blocks + blocks - count, copies, common.wrap(body)));
}

}  // namespace

Stmt widen_threads(const Stmt &kernel, const DeviceProfile &device, const Surroundings &around,
                   Bindings &host, Widening &outcome) {
    const auto leave_alone = [&](const std::string &obstacle) {
        outcome = {1, obstacle};
        return kernel;
    };
    const std::optional<ThreadGrid> grid = ThreadGrid::of(kernel);
    if (!grid) {
        return leave_alone("the shape of its blocks is not fixed");
    }
    if (const std::string obstacle = find_obstacle(*grid, device, around.race_free);
        !obstacle.empty()) {
        return leave_alone(obstacle);
    }
    const Expr is_wanted = device.weighs_widening ? is_large_enough(*grid) : const_true();
    if (is_const_zero(is_wanted)) {
        return leave_alone("its grid is so small that the device needs all of its threads");
    }

    SteadyState steady = find_steady_state(*grid, around.host_lets);
    steady.body = unroll_sliding_loops(steady.body, grid->thread_loop()->name);
    outcome = choose_width(steady.body, *grid, device, around.likely_alignments);
    return outcome.width == 1 ? kernel
                              : assemble_kernel(*grid, steady, is_wanted, outcome.width, host);
}

}  // namespace lanewise
