#pragma once

#include "driver/pass.h"
#include "runtime/subgroup_plan.h"
#include "support/pipelines.h"

namespace lanewise::test {

/// A GPU that the interpreter plays, with subgroups of any size and matrices of any shape. Unlike a
/// driver, it reports every race, and every thread that misses a barrier or an exchange.
struct SimulatedDevice {
    uint32_t subgroup_size = 32;
    std::vector<runtime::MatrixShape> matrices = {};

    struct Kernel {
        Stmt code;
        runtime::SubgroupPlan plan;
        bool has_subgroups, has_matrices;
    };

    /// Takes a kernel through the passes, up to its arithmetic, at the first level that this suits.
    Kernel compile(const Stmt &kernel, PassContext &context) const;
};

struct Simulation {
    /// Empty if a check failed or there was a fault.
    std::vector<Buffer<>> results;
    std::string fault;
    bool has_failed_check = false;
    bool used_subgroups = false;
    bool used_matrices = false;
};

Simulation simulate(const Func &output, const std::vector<int> &extents,
                    const SimulatedDevice &device);

/// Like `same_as_cpu`. With `run`, it also tells how the kernels ran.
testing::AssertionResult simulated_as_cpu(const PipelineBuilder &build,
                                          const std::vector<int> &extents,
                                          const SimulatedDevice &device, Simulation *run = nullptr);

}  // namespace lanewise::test
