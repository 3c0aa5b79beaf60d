#include "control/votes.h"

#include "control/control_statements.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"
#include "ir/shared_arrays.h"

namespace lanewise {
namespace {

constexpr int leave_word = 0;
constexpr int maximum_word = 1;
constexpr int vote_words = 2;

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
    return find_kernel_memory(kernel).find_buffer(vote_buffer)
               ? add_shared_array(kernel, vote_buffer, Int(32), vote_words,
                                  features.has_several_shared_allocations)
               : kernel;
}

}  // namespace lanewise
