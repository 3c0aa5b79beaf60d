#pragma once

#include "control/status.h"
#include "control/uniformity.h"
#include "lanewise/compiled_kernel.h"

namespace lanewise {

/// Where the control passes write down how they lowered each way of leaving a kernel's work.
class ExitLog {
public:
    /// `checks` has to outlive this.
    ExitLog(const CheckTable &checks, const ControlFeatures &features)
        : checks_(checks), features_(features) {}

    /// For a Trap, Exit or Return, with the answer of `rewrite_early_exits`.
    void add_early_exit(const Stmt &early_exit, bool is_clean, const Uniformity &uniformity);

    /// For a branch or a loop around a barrier, whose condition or extent varies with `cause`.
    void add_branch(const IfThenElse *branch, const std::string &cause);
    void add_loop(const For *loop, const std::string &cause);

    const std::vector<KernelExit> &exits() const { return exits_; }

private:
    const CheckTable &checks_;
    ControlFeatures features_;
    std::vector<KernelExit> exits_;
};

}  // namespace lanewise
