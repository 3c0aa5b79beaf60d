// The workloads' names and shapes. The programs that run them need no libHalide.
#pragma once

#include <string>
#include <vector>

namespace lanewise::bench {

/// Small suits software drivers.
enum class Size { Full, Small };

enum class Algorithm {
    Copy,
    Scale,
    Brighten,
    Blur,
    Gray,
    Matmul,
    Chain,
    Staged,
    Sobel,
    Halve,
    Blend,
    Levels,
    Laplace
};

/// These have the schedule that most people write, 16 x 16 tiles of scalar threads, and sizes that
/// are known only at run time. A width above one is the same algorithm vectorized by hand.
inline bool is_everyday(Algorithm algorithm) {
    return algorithm >= Algorithm::Sobel;
}

enum class Element { UInt8, Float32 };

struct Extent {
    int width = 0;
    int height = 0;
};

struct Workload {
    Algorithm algorithm;
    std::string name;
    Element element;
    Extent input;
    Extent output;

    /// The vector widths that its schedule can take.
    std::vector<int> widths;
};

std::vector<Workload> workloads(Size size);

/// Every input pixel is below this.
constexpr int pixel_limit = 256;

/// The widest vector for which Halide's own Vulkan back end writes valid SPIR-V.
constexpr int halide_vulkan_width_limit = 4;

}  // namespace lanewise::bench
