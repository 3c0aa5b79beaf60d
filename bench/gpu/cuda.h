// The few calls to CUDA's driver that Halide's runtime doesn't make for us. They throw on failure.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lanewise::bench {

/// The first CUDA device and the driver's CUDA version.
std::string describe_cuda_device();

/// Makes `count` calls in a row, and gives the milliseconds between the events around each.
std::vector<double> cuda_device_times(const std::function<void()> &call, int count);

}  // namespace lanewise::bench
