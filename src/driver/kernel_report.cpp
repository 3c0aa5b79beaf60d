#include "driver/kernel_report.h"

#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"

#include <algorithm>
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

void note_needs(const Stmt &kernel, CompiledKernel &report) {
    const KernelLoops loops = find_kernel_loops(kernel);
    for (size_t axis = 0; axis < loops.threads.size(); axis++) {
        const For *loop = loops.threads[axis];
        report.threads[axis] =
            loop ? static_cast<int>(as_const_int(extent_of(loop)).value_or(0)) : 1;
    }
    const KernelMemory memory = find_kernel_memory(kernel);
    int64_t shared_bytes = 0;
    for (const Allocate *array : memory.shared) {
        const int64_t cells = array->constant_allocation_size();
        shared_bytes += cells * array->type.bytes() * array->type.lanes();
        report.has_run_time_shared_bytes |= cells == 0;
    }
    report.shared_bytes = std::max(report.shared_bytes, shared_bytes);
    for (const DeviceBuffer &buffer : memory.buffers) {
        if (std::count(report.bindings.begin(), report.bindings.end(), buffer.name) == 0) {
            report.bindings.push_back(buffer.name);
        }
    }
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
