// Times what an application sees: a 4K frame on its own buffers and through the host, the CPU that
// a wait costs, and a first call with and without a saved cache.
#include <HalideBuffer.h>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <iterator>

#include "enhance.h"
#include "enhance_on_cpu.h"
#include "support/application.h"

namespace {

using lanewise::test::Application;
using lanewise::test::expect_success;
using Pixels = Halide::Runtime::Buffer<uint8_t>;

constexpr int frame_width = 3840, frame_height = 2160, frames = 200;

template <typename Action>
double milliseconds_of(const Action &action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
}

template <typename Action>
double median_milliseconds_of(const Action &action) {
    std::vector<double> times(frames);
    std::generate(times.begin(), times.end(), [&] { return milliseconds_of(action); });
    std::nth_element(times.begin(), times.begin() + frames / 2, times.end());
    return times[frames / 2];
}

double thread_cpu_milliseconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

struct Frame {
    Frame(int width, int height) : input(4 * (width + 2), height + 2), output(4 * width, height) {
        input.set_min(-4, -1);
        input.fill([](int x, int y) { return static_cast<uint8_t>(x * x / 64 + 5 * y); });
    }

    void filter() { enhance(input, 16, 12, 0, output); }

    void check_result() {
        Pixels expected = Pixels::make_with_shape_of(output);
        enhance_on_cpu(input, 16, 12, 0, expected);
        output.copy_to_host();
        if (!std::equal(expected.begin(), expected.end(), output.begin())) {
            throw std::runtime_error("the GPU's frame differs from the CPU's");
        }
    }

    Pixels input, output;
};

void time_frames(const std::string &spin) {
    expect_success(lanewise_vulkan_set(nullptr, "spin", spin.c_str()));
    Application application;
    application.lend_to(nullptr);
    lanewise_vulkan_properties_t device;
    expect_success(lanewise_vulkan_probe(nullptr, &device));
    fmt::print("{}, spin={}\n", device.name, spin);

    Frame shared(frame_width, frame_height), on_host(frame_width, frame_height);
    for (Pixels *pixels : {&shared.input, &shared.output}) {
        const uint64_t size = pixels->size_in_bytes();
        const lanewise_vulkan_range_t range{
            application.make_buffer(size, Application::Memory::OnDevice).handle, 0, size};
        expect_success(lanewise_vulkan_wrap_buffer(nullptr, *pixels, &range));
    }
    const auto waited_call = [&] {
        shared.filter();
        shared.output.device_sync();
    };
    fmt::print("  4K frame, shared buffers   {:8.3f} ms\n", median_milliseconds_of(waited_call));
    const double cpu_before = thread_cpu_milliseconds();
    median_milliseconds_of(waited_call);
    fmt::print("  the caller's CPU for that  {:8.3f} ms\n",
               (thread_cpu_milliseconds() - cpu_before) / frames);
    fmt::print("  4K frame, through the host {:8.3f} ms\n", median_milliseconds_of([&] {
                   on_host.input.set_host_dirty();
                   on_host.filter();
                   on_host.output.copy_to_host();
               }));
    shared.check_result();
    on_host.check_result();
}

void time_first_call(const std::string &cache_path, bool prepares) {
    Application application;
    application.lend_to(nullptr);
    std::ifstream file(cache_path, std::ios::binary);
    const std::string saved(std::istreambuf_iterator<char>(file), {});
    int accepted = 0;
    const double loading = milliseconds_of([&] {
        expect_success(lanewise_vulkan_load_cache(nullptr, saved.data(), saved.size(), &accepted));
    });
    if (prepares) {
        lanewise_vulkan_prepare([](void *) { return enhance(nullptr, 0, 0, 0, nullptr); }, nullptr);
    }
    Frame frame(256, 64);
    const double first = milliseconds_of([&] {
        frame.filter();
        frame.output.device_sync();
    });
    frame.check_result();
    fmt::print("first call {:8.3f} ms, {}{}\n", first,
               accepted == 1
                   ? fmt::format("after {:.3f} ms to load {} bytes of cache", loading, saved.size())
                   : "with no cache",
               prepares ? ", prepared" : "");

    std::ofstream out(cache_path, std::ios::binary);
    const auto write = [](void *to, const void *data, size_t size) {
        return static_cast<std::ofstream *>(to)->write(static_cast<const char *>(data),
                                                       static_cast<std::streamsize>(size))
                   ? 0
                   : 1;
    };
    expect_success(lanewise_vulkan_save_cache(nullptr, write, &out));
}

}  // namespace

int main(int argc, char **argv) try {
    CLI::App command("Times the viewer's pipeline on an application's device.");
    std::string cache_path;
    bool prepares = false;
    command.add_option("--first-call", cache_path,
                       "Time a first call, with this cache if it exists. Then save it.");
    command.add_flag("--prepare", prepares, "Create the pipelines ahead of that call");
    CLI11_PARSE(command, argc, argv);
    if (!cache_path.empty()) {
        time_first_call(cache_path, prepares);
    } else {
        time_frames("1");
        time_frames("0");
    }
} catch (const std::exception &error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
