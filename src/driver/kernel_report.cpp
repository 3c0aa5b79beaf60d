#include "driver/kernel_report.h"

#include "ir/errors.h"
#include "ir/kernel.h"

#include <cstdlib>

namespace lanewise {
namespace {

/// Halide's name for the stage that a loop belongs to: "f.update(0)" for "f.s1.x".
std::string stage_name(const For *loop) {
    const std::string func = func_of_loop(loop->name);
    const int stage = func == loop->name ? 0 : std::atoi(&loop->name[func.size() + 2]);
    return stage == 0 ? func : fmt::format("{}.update({})", func, stage - 1);
}

}  // namespace

CompiledKernel blank_report(const For *loop) {
    CompiledKernel report;
    report.name = stage_name(loop);
    report.device_api = runs_on_device(loop) ? loop->device_api : DeviceAPI::Host;
    return report;
}

std::vector<LaneGroups> lane_groups(const Stmt &kernel, const LaneLimits &limits) {
    std::vector<LaneGroups> vectors;
    for (const int lanes : vector_widths(kernel)) {
        vectors.push_back({lanes, {}});
        for (const LaneLimits::Group &group : limits.groups(lanes)) {
            vectors.back().groups.push_back(group.count);
        }
    }
    return vectors;
}

}  // namespace lanewise
