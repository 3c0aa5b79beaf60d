#include "control/lower_traps.h"

#include "control/early_exits.h"
#include "control/guard_early_exits.h"
#include "control/status.h"
#include "control/thread_body.h"
#include "control/votes.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

class TrapLowerer {
public:
    TrapLowerer(const Stmt &kernel, const ControlFeatures &features, ExitLog &log)
        : kernel_(kernel), features_(features), log_(log), uniformity_(kernel, features) {}

    Stmt lower_body(const Stmt &body) {
        const Stmt lowered = lower(body, false);
        return has_votes_ ? alive_.allocate(Block::make(open_vote_to_leave(kernel_), lowered))
                          : lowered;
    }

private:
    Stmt lower(const Stmt &s, bool barrier_follows) {
        if (!has_barrier_(s)) {
            return lower_region(s, barrier_follows);
        }
        if (const std::optional<Barrier> barrier = Barrier::match(s)) {
            return vote_is_due_ ? hold_vote(barrier->fences) : s;
        }
        if (s.as<Block>()) {
            std::vector<Stmt> pieces = split_at_barriers(s, has_barrier_);
            for (size_t i = 0; i < pieces.size(); i++) {
                const bool is_before_barrier =
                    i + 2 < pieces.size() || (i + 1 < pieces.size() && has_barrier_(pieces[i + 1]));
                pieces[i] = lower(pieces[i], barrier_follows || is_before_barrier);
            }
            return sequence(pieces);
        }
        if (vote_is_due_ && may_steer_barriers(s)) {
            const Stmt vote = hold_vote(0);
            return Block::make(vote, lower(s, barrier_follows));
        }
        if (const auto *let = s.as<LetStmt>(); let && vote_is_due_ && !is_exchange(s)) {
            return LetStmt::make(let->name, guard_value(alive_.is_set(), let->value),
                                 lower(let->body, barrier_follows));
        }
        if (s.as<For>()) {
            return map_children(s, [&](const Stmt &body) {
                const Stmt lowered = lower(body, true);
                return vote_is_due_ ? Block::make(lowered, hold_vote(0)) : lowered;
            });
        }
        const bool due_before = vote_is_due_;
        bool due_after = false;
        Stmt result = map_children(s, [&](const Stmt &child) {
            vote_is_due_ = due_before;
            Stmt lowered = lower(child, barrier_follows);
            due_after = due_after || vote_is_due_;
            return lowered;
        });
        vote_is_due_ = due_after;
        return result;
    }

    /// A failed thread may neither skip such a statement nor trust what it would compute there.
    bool may_steer_barriers(const Stmt &s) const {
        const auto *let = s.as<LetStmt>();
        return s.as<For>() || s.as<IfThenElse>() ||
               (let && !uniformity_.of(s).value && any_node(let->value, is_hazardous));
    }

    Stmt hold_vote(int fences) {
        vote_is_due_ = false;
        return leave_if_voted(fences);
    }

    /// Lowers code that has no barrier. A Return that the whole workgroup was to take becomes a
    /// vote too, once some threads may be idle.
    Stmt lower_region(const Stmt &s, bool barrier_follows) {
        const bool has_idle_threads = vote_is_due_;
        Stmt lowered = s;
        if (has_early_exit_(s)) {
            lowered =
                rewrite_early_exits(s, uniformity_, {barrier_follows, has_idle_threads},
                                    is_early_exit, [&](const Stmt &early_exit, bool is_clean) {
                                        return lower_early_exit(early_exit, is_clean);
                                    });
            lowered = guard_early_exits(lowered, Intrinsic::Exit, alive_, true);
        }
        return has_idle_threads ? IfThenElse::make(alive_.is_set(), lowered) : lowered;
    }

    Stmt lower_early_exit(const Stmt &early_exit, bool is_clean) {
        // A Return that stays one is in the log already.
        if (!is_clean || !as_statement(early_exit, Intrinsic::Return)) {
            log_.add_early_exit(early_exit, is_clean, uniformity_);
        }
        std::vector<Stmt> steps;
        if (const Call *trap = as_statement(early_exit, Intrinsic::Trap)) {
            steps.push_back(record_failure(trap, features_));
        }
        if (!is_clean) {
            steps.push_back(vote_to_leave());
            vote_is_due_ = has_votes_ = true;
        }
        steps.push_back(make_statement(is_clean ? Intrinsic::Return : Intrinsic::Exit));
        return sequence(steps);
    }

    Stmt kernel_;
    ControlFeatures features_;
    ExitLog &log_;
    Uniformity uniformity_;
    Contains has_barrier_{is_collective_statement};
    Contains has_early_exit_{is_early_exit};
    PrivateFlag alive_{"lanewise.alive"};
    bool vote_is_due_ = false;
    bool has_votes_ = false;
};

}  // namespace

Stmt lower_traps(const Stmt &kernel, const ControlFeatures &features, ExitLog &log) {
    TrapLowerer lowerer(kernel, features, log);
    return rewrite_thread_body(kernel, [&](const Stmt &body) { return lowerer.lower_body(body); });
}

}  // namespace lanewise
