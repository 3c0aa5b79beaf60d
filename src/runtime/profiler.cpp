#include "runtime/profiler.h"

#include <array>
#include <cstdio>

namespace lanewise::runtime {
namespace {

constexpr uint32_t queries_per_kernel = 2;

uint32_t first_query(size_t kernel) {
    return static_cast<uint32_t>(kernel) * queries_per_kernel;
}

}  // namespace

Profiler::Profiler(const Device &device, uint32_t max_kernels) : device_(device) {
    if (device.adapter().timestamp_bits == 0) {
        fail("LANEWISE_PROFILE needs timestamp queries, which ", device.adapter().info.name,
             " lacks");
    }
    auto info = tagged<VkQueryPoolCreateInfo>(VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
    info.queryType = VK_QUERY_TYPE_TIMESTAMP;
    info.queryCount = max_kernels * queries_per_kernel;
    queries_ = LANEWISE_VK_CREATE(QueryPool, device, info);
}

void Profiler::start(VkCommandBuffer commands, std::string_view kernel, bool is_last_part) {
    const uint32_t query = first_query(parts_.size());
    parts_.push_back({std::string(kernel), is_last_part});
    device_.vk.vkCmdResetQueryPool(commands, queries_.get(), query, queries_per_kernel);
    device_.vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_.get(),
                                   query);
}

void Profiler::stop(VkCommandBuffer commands) {
    device_.vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_.get(),
                                   first_query(parts_.size() - 1) + 1);
}

void Profiler::report(double &nanoseconds) {
    const uint64_t valid = ~uint64_t{0} >> (64 - device_.adapter().timestamp_bits);
    const std::vector<TimedPart> parts = std::exchange(parts_, {});
    for (size_t i = 0; i < parts.size(); i++) {
        std::array<uint64_t, queries_per_kernel> ticks{};
        LANEWISE_VK(device_, vkGetQueryPoolResults, device_.handle(), queries_.get(),
                    first_query(i), queries_per_kernel, sizeof(ticks), ticks.data(),
                    sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        nanoseconds +=
            static_cast<double>((ticks[1] - ticks[0]) & valid) * device_.limits().timestampPeriod;
        if (parts[i].is_last) {
            std::fprintf(stderr, "lanewise: %10.4f ms  %s\n", std::exchange(nanoseconds, 0) / 1e6,
                         parts[i].kernel.c_str());
        }
    }
}

}  // namespace lanewise::runtime
