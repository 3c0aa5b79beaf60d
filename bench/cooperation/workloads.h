// Pipelines whose threads work together: through lanes, atomics, shared memory or matrices.
#pragma once

#include <Halide.h>

#include <functional>
#include <string>
#include <vector>

namespace lanewise::bench {

struct Shape {
    Halide::Type type;
    std::vector<int> extents;
};

struct Cooperation {
    std::string name;
    std::vector<Shape> inputs;
    std::vector<int> output_extents;

    /// The pipeline, scheduled for a GPU or else for the CPU.
    std::function<Halide::Func(const std::vector<Halide::ImageParam> &inputs, bool on_gpu)> build;

    /// Floats are small integers, so a sum is exact in any order, and most need no tolerance.
    double relative_tolerance = 0;

    /// Halide's CUDA back end takes seconds for a call of some.
    bool runs_on_cuda = true;
};

/// The small sizes suit a software driver.
std::vector<Cooperation> cooperations(bool is_small);

}  // namespace lanewise::bench
