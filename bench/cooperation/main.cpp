// Times schedules whose threads work together. docs/performance.md describes the method.
#include "cooperation/workloads.h"
#include "runtime/runtime.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <halide_benchmark.h>
#include <lanewise/lanewise.h>

namespace lanewise::bench {
namespace {

using namespace Halide;

/// Integers from 0 to 15 for a float type, and any byte otherwise.
Buffer<> noise(const Shape &shape, uint32_t seed) {
    const std::vector<Var> coordinates(shape.extents.size());
    // Halide's random_uint differs from one call to the next, and each Target needs the same.
    Expr bits = Expr(seed);
    for (const Var &coordinate : coordinates) {
        bits = (bits + cast<uint32_t>(coordinate)) * Expr(2654435761U);
        bits = bits ^ (bits >> 16);
    }
    Func values;
    values(coordinates) = cast(shape.type, shape.type.is_float() ? bits % 16 : bits);
    Buffer<> buffer = values.parallel(coordinates.back()).realize(shape.extents, get_host_target());
    buffer.set_host_dirty();
    return buffer;
}

void fix_shape(OutputImageParam image, const std::vector<int> &extents) {
    int stride = 1;
    for (int i = 0; i < image.dimensions(); i++) {
        image.dim(i).set_bounds(0, extents[i]).set_stride(stride);
        stride *= extents[i];
    }
}

/// A workload that is compiled for one Target, with buffers of its own.
class Instance {
public:
    Instance(const Cooperation &workload, const Target &target) {
        std::vector<ImageParam> inputs;
        for (const Shape &shape : workload.inputs) {
            fix_shape(inputs.emplace_back(shape.type, shape.extents.size()), shape.extents);
            buffers_.push_back(noise(shape, buffers_.size()));
        }
        Func result = workload.build(inputs, target.has_gpu_feature());
        fix_shape(result.output_buffer(), workload.output_extents);
        buffers_.push_back(noise({result.type(), workload.output_extents}, buffers_.size()));
        if (target.has_feature(Target::Vulkan)) {
            enable(result, target);
        }
        callable_ = result.compile_to_callable({inputs.begin(), inputs.end()}, target);
    }

    void call() {
        // A workload has one input or two.
        buffers_.size() == 2 ? callable_(buffers_[0], buffers_[1])
                             : callable_(buffers_[0], buffers_[1], buffers_[2]);
    }

    Buffer<> &output() { return buffers_.back(); }

private:
    std::vector<Buffer<>> buffers_;
    Callable callable_;
};

template <typename T>
bool agree(const Buffer<T> &actual, const Buffer<T> &expected, double tolerance) {
    return std::equal(actual.begin(), actual.end(), expected.begin(), [&](double a, double b) {
        return std::abs(a - b) <= tolerance * std::abs(b);
    });
}

/// Milliseconds a call. Throws if the output is not the one `expected`.
double measure(const Cooperation &workload, const Target &target, const Buffer<> &expected) {
    constexpr int calls = 10;
    Instance instance(workload, target);
    Buffer<> &output = instance.output();
    const auto batch = [&] {
        for (int i = 0; i < calls; i++) {
            instance.call();
        }
        output.device_sync();
    };
    batch();
    const double seconds = Tools::benchmark(batch, {0.3, 0.6});
    output.copy_to_host();
    if (output.type().is_float() ? !agree<float>(output, expected, workload.relative_tolerance)
                                 : !agree<int32_t>(output, expected, 0)) {
        throw std::runtime_error(
            fmt::format("{} differs from the CPU's on {}", workload.name, target.to_string()));
    }
    return 1e3 * seconds / calls;
}

void run(const std::string &filter, const std::string &size) {
    const runtime::DeviceInfo device = runtime::selected_device();
    const bool is_software = device.kind == runtime::DeviceKind::Software;
    const Target vulkan = device_target();
    const Target cuda =
        get_host_target().with_feature(Target::CUDA).with_feature(Target::CUDACapability80);
    const bool has_cuda = host_supports_target_device(cuda);
    std::vector<Cooperation> workloads = cooperations(size.empty() ? is_software : size == "small");
    const auto is_left_out = [&](const Cooperation &workload) {
        return workload.name.find(filter) == std::string::npos;
    };
    workloads.erase(std::remove_if(workloads.begin(), workloads.end(), is_left_out),
                    workloads.end());
    if (workloads.empty()) {
        throw std::runtime_error("--filter matches no row. Rows have names like scan/float32");
    }

    fmt::print("{}\n{:24}{:>10}{:>13}\n", device.name, "ms a call", "Lanewise", "Halide CUDA");
    for (const Cooperation &workload : workloads) {
        Instance reference(workload, get_host_target());
        reference.call();
        fmt::print("{:24}{:10.4f}", workload.name, measure(workload, vulkan, reference.output()));
        if (has_cuda && workload.runs_on_cuda) {
            fmt::print("{:13.4f}", measure(workload, cuda, reference.output()));
        }
        fmt::print("\n");
    }
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char **argv) try {
    std::string filter;
    std::string size;
    CLI::App app("Times schedules whose threads work together, and checks each output.");
    app.add_option("--filter", filter, "Run the rows whose names hold this text");
    app.add_option("--size", size, "By default small on a software driver, and otherwise full")
        ->check(CLI::IsMember({"full", "small"}));
    CLI11_PARSE(app, argc, argv);

    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    lanewise::bench::run(filter, size);
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what();
    return 1;
} catch (const std::exception &error) {
    std::cerr << "cooperation_bench: " << error.what() << "\n";
    return 1;
}
