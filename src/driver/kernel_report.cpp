#include "driver/kernel_report.h"

#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"

#include <fmt/ranges.h>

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

std::string why_no_matrices(const For *kernel, const MatrixObstacles &obstacles) {
    std::set<std::string> funcs = funcs_produced_in(kernel);
    if (const std::string own = func_of_kernel(kernel); stage_name(kernel) != own) {
        funcs.insert(own);
    }
    std::vector<std::string> reasons;
    for (const std::string &func : funcs) {
        if (const auto found = obstacles.find(func); found != obstacles.end()) {
            reasons.push_back(fmt::format("for {}, {}", func, found->second));
        }
    }
    return fmt::to_string(fmt::join(reasons, "; "));
}

void note_needs(const Stmt &kernel, CompiledKernel &report) {
    const BlockShape block(kernel);
    report.threads = {block.extent(0), block.extent(1), block.extent(2)};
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
