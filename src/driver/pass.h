#pragma once

#include "control/control_passes.h"
#include "device/lane_limits.h"
#include "device/profile.h"
#include "driver/schedule_facts.h"
#include "ir/bindings.h"
#include "ir/statements.h"
#include "memory/access_log.h"
#include "memory/variants.h"
#include "offload/bind_arguments.h"
#include "offload/host_facts.h"
#include "offload/index_terms.h"
#include "widen/widen_threads.h"

namespace lanewise {

/// What passes take beside the kernel, and what they leave for later passes and for the host.
struct PassContext {
    explicit PassContext(DeviceProfile device) : device(std::move(device)) {}

    DeviceProfile device;
    ScheduleFacts schedule;

    /// The host's lets around the kernel, if it has a host, and those that passes add inside them.
    const HostFacts *host = nullptr;
    Bindings host_lets;
    Widening widening{1, "the option is off"};

    // For Vulkan and Metal.

    KernelArguments arguments;
    IndexTerms indices;
    std::vector<ArgumentFacts> argument_facts;
    bool may_have_int64 = true;
    Assumptions assumptions;  ///< Of the variant that is being compiled.
    AccessLog *accesses = nullptr;

    // For Halide's printers.

    Stmt before_lowering;
};

/// One entry of a pass list.
struct Pass {
    enum Kind {
        Lowering,      ///< Later passes rely on it.
        Optimization,  ///< It only makes the kernel faster or smaller.
        Workaround,    ///< It only avoids a driver's fault.
    };

    /// A function of the kernel. Its second parameter, if it has one, says what else it is given:
    /// the DeviceProfile, the profile's LaneLimits, or the whole PassContext.
    template <typename Result>
    class Step {
    public:
        Step() = default;
        Step(Result (*function)(const Stmt &))
            : call_([=](const Stmt &s, PassContext &) { return function(s); }) {}
        Step(Result (*function)(const Stmt &, const DeviceProfile &))
            : call_([=](const Stmt &s, PassContext &c) { return function(s, c.device); }) {}
        Step(Result (*function)(const Stmt &, const LaneLimits &))
            : call_([=](const Stmt &s, PassContext &c) { return function(s, c.device.lanes); }) {}
        Step(Result (*function)(const Stmt &, PassContext &)) : call_(function) {}

        explicit operator bool() const { return call_ != nullptr; }
        Result operator()(const Stmt &s, PassContext &context) const { return call_(s, context); }

    private:
        std::function<Result(const Stmt &, PassContext &)> call_;
    };

    const char *name;
    Kind kind;
    Step<Stmt> run;
    /// Stops the compile with an internal error if the pass has broken its guarantee.
    Step<void> verify = {};
    /// Whether the pass may have anything to do. If this is null, it always runs.
    bool (*applies)(const PassContext &) = nullptr;
};

using PassList = std::vector<Pass>;

}  // namespace lanewise
