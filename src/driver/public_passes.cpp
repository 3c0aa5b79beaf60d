#include "lanewise/passes.h"

#include "control/control_passes.h"
#include "control/control_statements.h"
#include "device/lane_limits.h"
#include "device/profile.h"
#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "ir/kernel_memory.h"
#include "legalize/legalize_vectors.h"
#include "legalize/verify_legal.h"

namespace lanewise {
namespace {

Stmt legalize_and_verify(const Stmt &s, const LaneLimits &limits) {
    refuse_excessive_lanes(s);
    Stmt legal = legalize_vectors(s, limits);
    verify_legal(legal, limits);
    return legal;
}

}  // namespace

Stmt legalize(const Stmt &kernel, int max_lanes) {
    if (!kernel.defined() || max_lanes < 1 || max_lanes > max_vector_lanes) {
        user_error("legalize takes a defined Stmt and a limit of 1 to {} lanes.", max_vector_lanes);
    }
    return legalize_and_verify(kernel, LaneLimits::up_to(max_lanes));
}

Stmt legalize(const Stmt &kernel, DeviceAPI api) {
    const std::optional<DeviceProfile> device = DeviceProfile::of(api, Target());
    return device && kernel.defined() ? legalize_and_verify(kernel, device->lanes) : kernel;
}

LoweredControl lower_control(const Stmt &kernel, const Target &target,
                             const ControlFeatures &features) {
    if (const auto *loop = kernel.as<For>(); !loop || loop->for_type != ForType::GPUBlock) {
        user_error("lower_control takes one kernel. Pass it the outermost loop over GPU blocks.");
    }
    ControlPasses passes(kernel, features, !target.has_feature(Target::NoAsserts));
    Stmt lowered = kernel;
    for (const ControlPasses::Pass &pass : passes.list()) {
        lowered = pass.run(lowered);
        if (pass.verify) {
            pass.verify(lowered);
        }
    }
    return {lowered, status_buffer, passes.checks().status_words(), passes.checks().report()};
}

Stmt exit_thread() {
    return make_statement(Intrinsic::Exit);
}

}  // namespace lanewise
