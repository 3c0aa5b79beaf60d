#include "driver/prepare_kernel.h"

#include "device/profile.h"
#include "diagnose/refuse_unsupported.h"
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
    runner.run(preparing_passes, context);

    ControlPasses control(runner.kernel(), device.control, device.keeps_checks);
    for (const ControlPasses::Pass &pass : control.list()) {
        runner.run(pass.name, pass.run, pass.verify);
    }
    report.exits = control.exits();
    return control.checks();
}

}  // namespace lanewise
