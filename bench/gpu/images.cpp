#include "gpu/images.h"

#include "gpu/functions.h"
#include "gpu/process.h"

#include <HalideRuntimeCuda.h>
#include <HalideRuntimeVulkan.h>
#include <fmt/format.h>
#include <lanewise/runtime.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <stdexcept>

namespace lanewise::bench {
namespace {

constexpr uint8_t poison = 0xa5;

Image allocate(Element element, Extent extent, int row_padding = 0) {
    return {element == Element::UInt8 ? halide_type_of<uint8_t>() : halide_type_of<float>(),
            extent.width + row_padding, extent.height};
}

template <typename T>
void fill_randomly(Image &image, uint8_t mask) {
    std::mt19937_64 random(std::random_device{}());
    T *elements = image.as<T>().data();
    const size_t count = image.number_of_elements();
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits = i % sizeof(bits) == 0 ? random() : bits >> 8;
        elements[i] = static_cast<T>(bits & mask);
    }
}

const halide_device_interface_t *interface_of(BackEnd back_end) {
    if (back_end == BackEnd::Lanewise) {
        return lanewise_device_interface();
    }
    return back_end == BackEnd::Cuda ? halide_cuda_device_interface()
                                     : halide_vulkan_device_interface();
}

const uint8_t *row_start(const Image &image, int y) {
    return image.raw_buffer()->host + ptrdiff_t{y} * image.stride(1) * image.type().bytes();
}

bool is_poison(const uint8_t *begin, const uint8_t *end) {
    return std::all_of(begin, end, [](uint8_t byte) { return byte == poison; });
}

}  // namespace

Reference::Reference(const Workload &workload, Size size)
    : input(allocate(workload.element, workload.input)),
      expected(allocate(workload.element, workload.output)) {
    if (workload.element == Element::UInt8) {
        fill_randomly<uint8_t>(input, 255);
    } else {
        fill_randomly<float>(input, 15);
    }
    int limit = pixel_limit;
    std::array<void *, 3> arguments{input.raw_buffer(), &limit, expected.raw_buffer()};
    succeed(function_named(reference_function(workload, size))(arguments.data()));
}

Layout Layout::of(Setting setting) {
    if (setting == Setting::OddStride) {
        return {1, 0};
    }
    return setting == Setting::Crop ? Layout{64, 1} : Layout{};
}

bool Layout::operator==(const Layout &other) const {
    return row_padding == other.row_padding && first_column == other.first_column;
}

DeviceImages::DeviceImages(const Reference &reference, const Row &row)
    : row_(row), layout_(Layout::of(row.setting)), interface_(interface_of(row.back_end)),
      expected_(reference.expected), input_storage_(reference.input),
      output_storage_(allocate(row.workload.element, row.workload.output, layout_.row_padding)) {
    if (layout_.row_padding > 0) {
        input_storage_ = allocate(row.workload.element, row.workload.input, layout_.row_padding);
        input_storage_.copy_from(reference.input.translated(0, layout_.first_column));
    }
    input_storage_.set_host_dirty();
    succeed(input_storage_.copy_to_device(interface_));
    succeed(output_storage_.device_malloc(interface_));
    input_ = view_of(input_storage_);
    output_ = view_of(output_storage_);
}

bool DeviceImages::suit(const Row &row) const {
    return row.workload.algorithm == row_.workload.algorithm && row.back_end == row_.back_end &&
           Layout::of(row.setting) == layout_;
}

Image DeviceImages::view_of(Image &storage) const {
    if (layout_.row_padding == 0) {
        return storage;
    }
    Image view = storage.cropped(0, layout_.first_column, storage.width() - layout_.row_padding);
    // Buffer::translate would drop the device memory.
    view.raw_buffer()->dim[0].min = 0;
    return view;
}

void DeviceImages::poison_output() {
    std::memset(output_storage_.data(), poison, output_storage_.size_in_bytes());
    output_storage_.set_host_dirty();
    succeed(output_storage_.copy_to_device(interface_));
}

void DeviceImages::check_output() {
    // Halide's Vulkan runtime takes seconds to read a large buffer back.
    if (row_.back_end == BackEnd::Vulkan && output_.device_dirty()) {
        compare_on_device();
    } else {
        compare_on_host();
    }
}

void DeviceImages::compare_on_host() {
    output_storage_.set_device_dirty(output_.device_dirty());
    succeed(output_storage_.copy_to_host());
    const int bytes = expected_.type().bytes();
    const int row_bytes = expected_.width() * bytes;
    for (int y = 0; y < expected_.height(); y++) {
        const uint8_t *actual = row_start(output_, y);
        const uint8_t *expected = row_start(expected_, y);
        if (std::memcmp(actual, expected, row_bytes) != 0) {
            const auto byte = std::mismatch(actual, actual + row_bytes, expected).first - actual;
            throw std::runtime_error(
                fmt::format("the output differs from the CPU's at ({}, {})", byte / bytes, y));
        }
        if (!is_poison(row_start(output_storage_, y), actual) ||
            !is_poison(actual + row_bytes, row_start(output_storage_, y + 1))) {
            throw std::runtime_error(fmt::format("the padding of row {} was written", y));
        }
    }
}

void DeviceImages::compare_on_device() {
    expected_.set_host_dirty(!expected_.has_device_allocation());
    Halide::Runtime::Buffer<int> columns(expected_.width());
    std::array<void *, 3> arguments{output_.raw_buffer(), expected_.raw_buffer(),
                                    columns.raw_buffer()};
    succeed(function_named(comparison_function(row_.workload.element))(arguments.data()));
    succeed(columns.copy_to_host());
    if (const int count = std::accumulate(columns.begin(), columns.end(), 0)) {
        throw std::runtime_error(fmt::format("{} elements differ from the CPU's", count));
    }
}

}  // namespace lanewise::bench
