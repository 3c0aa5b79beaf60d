#include "control/control_passes.h"

#include "control/checks_to_traps.h"
#include "control/control_statements.h"
#include "control/guard_early_exits.h"
#include "control/lower_traps.h"
#include "control/refuse_printing.h"
#include "control/repair_barriers.h"
#include "control/thread_body.h"
#include "control/verify_control.h"
#include "control/votes.h"
#include "ir/dead_lets.h"

namespace lanewise {

ControlPasses::ControlPasses(const Stmt &kernel, const ControlFeatures &features, bool keeps_checks,
                             bool can_print)
    : features_(features), keeps_checks_(keeps_checks),
      has_prints_(any_expression(kernel, is_print)),
      has_work_(has_prints_ || has_divergent_barriers(kernel, features) ||
                has_checks_or_exits(kernel)),
      checks_(kernel, features) {
    refuse_printing(kernel, can_print);
}

std::vector<ControlPasses::Pass> ControlPasses::list() {
    if (!has_work_) {
        return {};
    }
    const auto with_features = [this](auto function) {
        return [this, function](const Stmt &kernel) { return function(kernel, features_); };
    };
    const auto logged = [this](auto function) {
        return [this, function](const Stmt &kernel) { return function(kernel, features_, log_); };
    };
    const auto to_traps = [this](const Stmt &kernel) {
        CheckTable *const table = keeps_checks_ || has_prints_ ? &checks_ : nullptr;
        const Stmt lowered = checks_to_traps(kernel, table, keeps_checks_);
        return remove_dead_lets(has_prints_ ? checks_.print_log().lower_prints(lowered) : lowered);
    };
    const Pass repair = {"repair_barriers", logged(repair_barriers),
                         with_features(verify_uniform_barriers)};
    const bool votes_may_steer = features_.barriers_may_depend_on_memory;

    std::vector<Pass> passes = {
        {"sink_into_threads", sink_into_threads, nullptr},
        {"checks_to_traps", to_traps, verify_no_checks},
        {"lower_exits", logged(lower_exits), nullptr},
        repair,
        {"lower_traps", logged(lower_traps), votes_may_steer ? repair.verify : nullptr},
    };
    if (!features_.has_return || !votes_may_steer) {
        passes.push_back({"remove_returns", remove_returns, nullptr});
    }
    if (!votes_may_steer) {
        // This leaves a vote guarding the work alone. The branches that it cuts are not the user's.
        const auto repair_again = [this](const Stmt &kernel) {
            ExitLog unread(checks_, features_);
            return repair_barriers(kernel, features_, unread);
        };
        passes.push_back({repair.name, repair_again, repair.verify});
    }
    passes.push_back(
        {"allocate_votes", with_features(allocate_votes), with_features(verify_no_early_exits)});
    return passes;
}

}  // namespace lanewise
