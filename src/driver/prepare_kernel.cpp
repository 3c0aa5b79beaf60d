#include "driver/prepare_kernel.h"

#include "device/profile.h"
#include "diagnose/refuse_unsupported.h"
#include "driver/kernel_report.h"
#include "driver/pass_lists.h"

namespace lanewise {

CheckTable prepare_kernel(PassRunner &runner, PassContext &context, CompiledKernel &report) {
    DeviceProfile &device = context.device;
    // Halide marks strict sums and products, but not the functions between them.
    if (any_expression(runner.kernel(), [](const Expr &e) {
            return e.as<Call>() && e.as<Call>()->is_strict_float_intrinsic();
        })) {
        device.float_mode = FloatMode::Strict;
    }
    refuse_unsupported(runner.kernel(), device);
    report.vectors = lane_groups(runner.kernel(), device.lanes);
    runner.run(preparing_passes, context);
    report.widened_by = context.widening.width;
    report.not_widened_because = context.widening.obstacle;
    if (report.widened_by > 1) {
        report.vectors = lane_groups(runner.kernel(), device.lanes);
    }

    ControlPasses control(runner.kernel(), device.control, device.keeps_checks, device.can_print);
    for (const ControlPasses::Pass &pass : control.list()) {
        runner.run(pass.name, pass.run, pass.verify);
    }
    report.exits = control.exits();
    return control.checks();
}

}  // namespace lanewise
