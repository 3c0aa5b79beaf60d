// The workloads as Halide pipelines.
#pragma once

#include "workloads/workloads.h"

#include <Halide.h>

namespace lanewise::bench {

struct Recipe {
    /// Every GPU back end gets the same schedule.
    bool on_gpu = true;
    int width = 1;

    /// Whether the buffers' sizes and strides are known at compile time.
    bool fixed_shape = true;

    /// Whether each input pixel is required to be below the argument `limit`.
    bool checked = false;
};

struct Definition {
    Halide::Pipeline pipeline;

    /// The input, then `limit`.
    std::vector<Halide::Argument> arguments;
};

Halide::Type halide_type(Element element);

Definition define(const Workload &workload, const Recipe &recipe);

/// `base` with the features that Lanewise and Halide's Vulkan back end both compile for.
Halide::Target with_vulkan(const Halide::Target &base);

}  // namespace lanewise::bench
