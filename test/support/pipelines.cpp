#include "support/pipelines.h"

#include "ir/statements.h"
#include "support/validation.h"

#include <cmath>
#include <cstring>
#include <fmt/ranges.h>

#include <fstream>
#include <random>

namespace lanewise::test {
namespace {

const uint8_t *element_at(const Buffer<> &buffer, const int *position) {
    return buffer.raw_buffer()->address_of(position);
}

template <typename T>
T read_as(const uint8_t *element) {
    T value;
    std::memcpy(&value, element, sizeof value);
    return value;
}

double read_float(Type type, const uint8_t *element) {
    if (type.bits() == 16) {
        const auto bits = read_as<uint16_t>(element);
        return type.is_bfloat() ? static_cast<double>(bfloat16_t::make_from_bits(bits))
                                : static_cast<double>(float16_t::make_from_bits(bits));
    }
    return type.bits() == 32 ? read_as<float>(element) : read_as<double>(element);
}

uint64_t read_bits(Type type, const uint8_t *element) {
    uint64_t bits = 0;
    std::memcpy(&bits, element, type.bytes());
    return bits;
}

uint64_t float_bits(Type type, double value) {
    if (type.bits() == 16) {
        return type.is_bfloat() ? bfloat16_t(value).to_bits() : float16_t(value).to_bits();
    }
    return type.bits() == 32 ? reinterpret_bits<uint32_t>(static_cast<float>(value))
                             : reinterpret_bits<uint64_t>(value);
}

bool same_element(Type type, const uint8_t *expected, const uint8_t *actual, double tolerance) {
    if (!type.is_float()) {
        return read_bits(type, expected) == read_bits(type, actual);
    }
    const double a = read_float(type, expected);
    const double b = read_float(type, actual);
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           (std::isfinite(a) && std::abs(a - b) <= tolerance * std::max(1.0, std::abs(a)));
}

std::string show(Type type, const uint8_t *element) {
    return type.is_float() ? fmt::format("{}", read_float(type, element))
                           : fmt::format("{:#x}", read_bits(type, element));
}

void open_device() {

    Runtime::Buffer<int> probe(1);
    if (probe.device_malloc(device_interface()) != 0) {
        throw std::runtime_error("There is no Vulkan device.");
    }
    if (!validation_layer_ran()) {
        throw std::runtime_error("The Vulkan validation layer is not installed.");
    }
}

}  // namespace

Target core_target() {
    return get_host_target().with_feature(Target::Vulkan);
}

Target all_types_target() {
    Target target = core_target();
    target.set_features({Target::VulkanV13, Target::VulkanInt8, Target::VulkanInt16,
                         Target::VulkanInt64, Target::VulkanFloat16, Target::VulkanFloat64});
    return target;
}

Target device_target() {
    static std::once_flag opened;
    std::call_once(opened, open_device);
    return get_env_variable("LANEWISE_TEST_DRIVER") == "swiftshader" ? core_target()
                                                                     : all_types_target();
}

DeviceProfile vulkan_profile(const Target &target) {
    return DeviceProfile::of(DeviceAPI::Vulkan, target).value();
}

Options always_widening() {
    Options options;
    options.disabled_passes = {weigh_widening_name};
    return options;
}

Options never_widening() {
    Options options;
    options.widen = false;
    return options;
}

Buffer<> noise(Type type, const std::vector<int> &extents, uint32_t seed) {
    Buffer<> buffer(type, extents);
    std::mt19937_64 random(seed);
    auto *element = static_cast<uint8_t *>(buffer.data());
    for (size_t i = 0; i < buffer.number_of_elements(); i++, element += type.bytes()) {
        uint64_t bits = random();
        if (type.is_float()) {
            bits = float_bits(type, static_cast<double>(bits % 256) / 64 - 2);
        } else if (type.is_bool()) {
            bits &= 1;
        }
        std::memcpy(element, &bits, type.bytes());
    }
    buffer.set_host_dirty();
    return buffer;
}

void schedule_rows(Stage stage, const Var &x, const Var &y, int lanes, TailStrategy tail) {
    const Var block("block");
    const Var thread("thread");
    const Var lane("lane");
    stage.split(x, x, lane, lanes, tail)
        .split(x, block, thread, 8, TailStrategy::GuardWithIf)
        .gpu_blocks(block, y)
        .gpu_threads(thread);
    if (lanes > 1) {
        stage.vectorize(lane);
    }
}

testing::AssertionResult same_values(const Buffer<> &expected, const Buffer<> &actual,
                                     double tolerance) {
    const Type type = expected.type();
    bool same_shape = type == actual.type() && expected.dimensions() == actual.dimensions();
    for (int d = 0; same_shape && d < expected.dimensions(); d++) {
        same_shape = expected.dim(d).min() == actual.dim(d).min() &&
                     expected.dim(d).extent() == actual.dim(d).extent();
    }
    if (!same_shape) {
        return testing::AssertionFailure() << "the buffers differ in type or shape";
    }

    int differences = 0;
    std::string first;
    expected.for_each_element([&](const int *position) {
        const uint8_t *a = element_at(expected, position);
        const uint8_t *b = element_at(actual, position);
        if (!same_element(type, a, b, tolerance) && differences++ == 0) {
            const std::vector<int> where(position, position + expected.dimensions());
            first = fmt::format("at {}: expected {}, got {}", testing::PrintToString(where),
                                show(type, a), show(type, b));
        }
    });
    if (differences == 0) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << differences << " of " << expected.number_of_elements()
                                       << " " << type << " values differ, first " << first;
}

/// For the test that gives the modules to other GPUs' compilers.
static void save_modules(const CompiledKernel &kernel, const std::string &folder) {
    for (const KernelVariant &variant : kernel.variants) {
        const std::string_view bytes(reinterpret_cast<const char *>(variant.spirv.data()),
                                     variant.spirv.size() * sizeof(uint32_t));
        const std::string stem =
            fmt::format("{}/{:016x}", folder, std::hash<std::string_view>()(bytes));
        std::ofstream(stem + ".spv", std::ios::binary) << bytes;
        std::ofstream(stem + ".features") << fmt::to_string(fmt::join(variant.features, "\n"));
        if (any_expression(variant.ir, [](const Expr &e) {
                return Call::as_intrinsic(
                           e, {Call::strict_add, Call::strict_sub, Call::strict_mul}) != nullptr;
            })) {
            std::ofstream(stem + ".strict") << '\n';
        }
    }
}

Realization run_on_device(const Func &output, const std::vector<int> &extents, const Target &target,
                          Options options) {
    if (const std::string folder = get_env_variable("LANEWISE_TEST_MODULES"); !folder.empty()) {
        options.on_kernel = [=](const CompiledKernel &kernel) { save_modules(kernel, folder); };
    }
    Pipeline pipeline(output);
    enable(pipeline, target, options);
    std::vector<Buffer<>> buffers;
    for (const Type type : output.types()) {
        buffers.emplace_back(type, extents);
    }
    Realization results(std::move(buffers));
    pipeline.realize(results, target);
    for (size_t i = 0; i < results.size(); i++) {
        if (!results[i].device_dirty() || results[i].copy_to_host() != 0) {
            throw std::runtime_error(output.name() + " did not come from the device.");
        }
    }
    return results;
}

testing::AssertionResult same_as_cpu(const PipelineBuilder &build, const std::vector<int> &extents,
                                     double tolerance, const Target &target) try {
    const Realization expected = build(false).realize(extents, get_host_target());
    const Realization actual = run_on_device(build(true), extents, target);
    for (size_t i = 0; i < expected.size(); i++) {
        if (testing::AssertionResult result = same_values(expected[i], actual[i], tolerance);
            !result) {
            return result << " (output " << i << ")";
        }
    }
    return testing::AssertionSuccess();
} catch (const Error &error) {
    // Halide's errors are no std::exception, so GoogleTest would not show the message.
    return testing::AssertionFailure() << error.what();
}

std::vector<CompiledKernel> compile_kernels(const Func &output, const Target &target,
                                            Options options) {
    std::vector<CompiledKernel> kernels;
    options.on_kernel = [&](const CompiledKernel &kernel) { kernels.push_back(kernel); };
    Pipeline pipeline(output);
    enable(pipeline, target, options);
    pipeline.compile_to_module(pipeline.infer_arguments(), "pipeline", target);
    return kernels;
}

}  // namespace lanewise::test
