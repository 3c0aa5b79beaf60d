#include "workloads/workloads.h"

namespace lanewise::bench {

std::vector<Workload> workloads(Size size) {
    const auto sized = [&](int width, int height) {
        return size == Size::Full ? Extent{width, height} : Extent{2048, height / 64};
    };
    const Extent floats = sized(8192, 8192);
    const Extent bytes = sized(16384, 16384);
    const Extent bordered{bytes.width + 16, bytes.height + 2};
    const Extent gray = sized(16384, 8192);
    const Extent rgb{3 * gray.width, gray.height};
    const Extent matrix = size == Size::Full ? Extent{2048, 2048} : Extent{256, 256};
    const Extent photo = sized(8192, 8192);
    const Extent thumbnail{256, 256};
    const std::vector<int> all_widths = {1, 4, 8, 16, 32};
    return {
        {Algorithm::Copy, "copy", Element::Float32, floats, floats, {1}},
        {Algorithm::Scale, "scale", Element::Float32, floats, floats, all_widths},
        {Algorithm::Brighten, "brighten", Element::UInt8, bytes, bytes, all_widths},
        {Algorithm::Blur, "blur", Element::UInt8, bordered, bytes, all_widths},
        {Algorithm::Gray, "gray", Element::UInt8, rgb, gray, all_widths},
        {Algorithm::Matmul, "matmul", Element::Float32, matrix, matrix, {1, 4, 8, 16}},
        {Algorithm::Chain, "chain", Element::Float32, thumbnail, thumbnail, {1, 4}},
        {Algorithm::Staged, "staged", Element::Float32, floats, floats, {4}},
        {Algorithm::Sobel, "sobel", Element::UInt8, photo, photo, {1, 8}},
        {Algorithm::Halve,
         "halve",
         Element::UInt8,
         {2 * photo.width, 2 * photo.height},
         photo,
         {1, 8}},
        {Algorithm::Blend,
         "blend",
         Element::UInt8,
         {photo.width, 3 * photo.height},
         photo,
         {1, 16}},
        {Algorithm::Levels, "levels", Element::UInt8, photo, photo, {1, 16}},
        {Algorithm::Laplace, "laplace", Element::Float32, photo, photo, {1, 4}},
    };
}

}  // namespace lanewise::bench
