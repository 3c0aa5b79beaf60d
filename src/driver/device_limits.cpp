#include "driver/device_limits.h"

#include "ir/errors.h"

#include <fmt/ranges.h>

namespace lanewise {
namespace {

// Adreno's threads, and more shared memory than NVIDIA's largest.
constexpr int64_t most_threads_anywhere = 2048;
constexpr int64_t most_shared_bytes_anywhere = 256 << 10;

constexpr char fewer_threads[] = "Give gpu_tile or gpu_threads smaller factors";
constexpr char less_shared_memory[] =
    "Use smaller tiles, or compute a stage in a kernel of its own";

/// A count that is known only at run time is at least one.
int64_t least_threads(const CompiledKernel &report) {
    int64_t count = 1;
    for (const int extent : report.threads) {
        count = std::min<int64_t>(count * std::max(extent, 1), std::numeric_limits<int32_t>::max());
    }
    return count;
}

}  // namespace

void refuse_beyond_limits(const std::string &func, const DeviceKernel &kernel,
                          const CompiledKernel &report, const NamedDevice &device) {
    std::vector<std::string> problems;
    const auto check = [&](int64_t needed, const std::string &unit, int64_t limit,
                           const char *vulkan_name, const char *remedy) {
        if (needed > limit) {
            problems.push_back(fmt::format("It needs {} {}, and the limit is {} ({}). {}.", needed,
                                           unit, limit, vulkan_name, remedy));
        }
    };
    check(least_threads(report), "threads a block", device.threads,
          "maxComputeWorkGroupInvocations", fewer_threads);
    for (size_t axis = 0; axis < report.threads.size() && problems.empty(); axis++) {
        check(report.threads[axis], fmt::format("threads a block in {}", "xyz"[axis]),
              device.threads_per_axis[axis], "maxComputeWorkGroupSize", fewer_threads);
    }
    check(report.shared_bytes, "bytes of shared memory", device.shared_bytes,
          "maxComputeSharedMemorySize", less_shared_memory);
    check(static_cast<int64_t>(report.bindings.size()),
          fmt::format("storage buffers ({})", fmt::join(report.bindings, ", ")),
          device.storage_buffers, "maxPerStageDescriptorStorageBuffers",
          "Put several inputs into one buffer, or compute a stage in a kernel of its own");
    check((int64_t{kernel.arguments.shader_words()} - table::push_constant_words) *
              table::word_bytes,
          "bytes of scalar arguments beyond the push constants", device.uniform_bytes,
          "maxUniformBufferRange", "Pass them in a buffer");

    for (const table::FeatureNames &known : table::feature_names) {
        if ((kernel.variants.back().shader.features & ~device.features & known.feature) != 0) {
            problems.push_back(fmt::format(
                "It needs the feature {}, which such a device may lack. {}.", known.vulkan_name(),
                known.flags.empty()
                    ? "Use a 32-bit type"
                    : fmt::format(
                          "Leave {} out of the target",
                          fmt::join(split_string(std::string(known.flags), " "), " and "))));
        }
    }
    if (!problems.empty()) {
        refuse(func, "has a kernel that can't run on the device {:?}. {}", device.name,
               fmt::join(problems, " "));
    }
}

void warn_if_no_gpu_runs(const std::string &func, const CompiledKernel &report) {
    const auto check = [&](int64_t needed, const char *unit, int64_t most, const char *remedy) {
        if (needed > most) {
            _halide_user_warning << fmt::format(
                "Lanewise: Func \"{}\" has a kernel that needs {} {}, and no GPU has more than {}. "
                "{}.\n",
                func, needed, unit, most, remedy);
        }
    };
    check(least_threads(report), "threads a block", most_threads_anywhere, fewer_threads);
    check(report.shared_bytes, "bytes of shared memory", most_shared_bytes_anywhere,
          less_shared_memory);
}

}  // namespace lanewise
