#pragma once

#include "control/exit_log.h"
#include "control/status.h"

namespace lanewise {

/// The control passes for one kernel, in order. It must outlive them.
class ControlPasses {
public:
    struct Pass {
        std::string name;
        std::function<Stmt(const Stmt &)> run;
        std::function<void(const Stmt &)> verify;  // may be empty
    };

    /// Rejects: tracing, `print` unless it `can_print`, and a barrier that is not a statement of
    /// its own.
    ControlPasses(const Stmt &kernel, const ControlFeatures &features, bool keeps_checks,
                  bool can_print = false);

    /// Empty for a kernel without checks, exits, prints or divergent barriers.
    std::vector<Pass> list();

    /// Complete once the passes have run.
    const CheckTable &checks() const { return checks_; }
    const std::vector<KernelExit> &exits() const { return log_.exits(); }

private:
    ControlFeatures features_;
    bool keeps_checks_;
    bool has_prints_;
    bool has_work_;
    CheckTable checks_;
    ExitLog log_{checks_, features_};
};

}  // namespace lanewise
