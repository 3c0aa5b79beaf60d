// What is measured. The generator compiles the pipelines that these rows name.
#pragma once

#include "workloads/workloads.h"

namespace lanewise::bench {

enum class BackEnd { Lanewise, Vulkan, Cuda };

enum class Setting {
    /// Sizes and strides are constants.
    Fixed,
    /// The same, with a passing check on each pixel.
    Checked,
    /// The same as Fixed, but each call copies the input in and the output out.
    RoundTrip,
    /// A plain ImageParam, given dense buffers.
    Plain,
    /// The same pipeline, given buffers with an odd stride.
    OddStride,
    /// The same pipeline, given crops that start at element 1 of each row.
    Crop,
};

struct Row {
    Workload workload;
    Setting setting;
    BackEnd back_end;
    int width;
    Size size;

    bool has_fixed_shape() const;

    /// Such as "blur/plain/lanewise/x16".
    std::string name() const;

    /// The name of the compiled function. Rows may share one.
    std::string function() const;
};

/// The rows of one workload, with those of each back end together.
std::vector<Row> rows_of(const Workload &workload, Size size);

/// The name of the compiled function that gives the right answer, on the CPU.
std::string reference_function(const Workload &workload, Size size);

/// The name of the function that counts, on Halide's Vulkan, where two images differ.
std::string comparison_function(Element element);

const char *to_string(BackEnd back_end);
const char *to_string(Setting setting);
const char *to_string(Size size);

}  // namespace lanewise::bench
