// Takes AOT pipelines through each part of the runtime, and checks their results.
//
//   tour [large] [unchecked]
//
// `large` uses 12-megapixel images. `unchecked` is for drivers that compile but run nothing.
#include <HalideBuffer.h>
#include <lanewise/runtime.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "smooth.h"
#include "support/application.h"
#include "weigh.h"

namespace {

using lanewise::test::Application;
using lanewise::test::expect_success;
using Bytes = Halide::Runtime::Buffer<uint8_t>;
using Floats = Halide::Runtime::Buffer<float>;

constexpr int weight_count = 40;
bool checks_results = true;
std::string halide_errors;

void expect(bool condition, const char *what) {
    if (!condition) {
        throw std::runtime_error(std::string(what) + " failed. " + halide_errors);
    }
}

void expect_result(bool condition, const char *what) {
    expect(condition || !checks_results, what);
}

Bytes pattern(int width, int height) {
    Bytes input(width + 1, height + 1);
    input.fill([](int x, int y) { return static_cast<uint8_t>(x * x + 37 * y); });
    return input;
}

bool is_smoothed(const Bytes &input, const Bytes &output) {
    bool is_right = true;
    output.for_each_element([&](int x, int y) {
        is_right &= output(x, y) ==
                    (input(x, y) + input(x + 1, y) + input(x, y + 1) + input(x + 1, y + 1)) / 4;
    });
    return is_right;
}

/// Returns whether it ran on a device.
bool smooth_from_the_host() {
    Bytes input = pattern(131, 21), output(131, 21);
    expect(smooth(input, output) == 0 && output.copy_to_host() == 0, "smooth");
    expect_result(is_smoothed(input, output), "the result of smooth");
    return output.has_device_allocation();
}

template <int... Indices>
int weigh_with(halide_buffer_t *input, halide_buffer_t *output,
               std::integer_sequence<int, Indices...>) {
    return weigh(input, 3 * Indices..., output);
}

int call_weigh(halide_buffer_t *input, halide_buffer_t *output) {
    return weigh_with(input, output, std::make_integer_sequence<int, weight_count>());
}

void weigh_from_the_host(Floats input) {
    Floats output = Floats::make_with_shape_of(input);
    input.fill([](int x, int y, int c) { return static_cast<float>(x + 2 * y + c); });
    expect(call_weigh(input, output) == 0 && output.copy_to_host() == 0, "weigh");
    for (int y = 0; y < output.height(); y++) {
        int mixed = 0;
        for (int i = 0; i < weight_count; i++) {
            mixed += (y + i) & (3 * i);
        }
        output.sliced(1, y).for_each_element([&](int x, int c) {
            expect_result(
                output.data()[x * output.stride(0) + y * output.stride(1) + c * output.stride(2)] ==
                    (x + 2 * y + c) * (1 + c) + mixed,
                "the result of weigh");
        });
    }

    input(input.width() - 1, input.height() - 1, 1) = -1;
    input.set_host_dirty();
    expect_result(call_weigh(input, output) == halide_error_code_requirement_failed, "the check");
    expect_result(std::exchange(halide_errors, "").find("a negative input") != std::string::npos,
                  "the check's message");
}

void smooth_in_an_application() {
    Application application;
    application.lend_to(nullptr);
    const Bytes input = pattern(131, 21);
    Bytes on_device(nullptr, 132, 22), output(nullptr, 131, 21);
    const Application::Buffer source = application.make_buffer(input.size_in_bytes());
    const Application::Buffer memory = application.make_buffer(8192);
    std::copy(input.begin(), input.end(), source.bytes);
    const lanewise_vulkan_range_t from{memory.handle, 256, input.size_in_bytes()},
        to{memory.handle, 4099, output.size_in_bytes()};
    expect_success(lanewise_vulkan_wrap_buffer(nullptr, on_device, &from));
    expect_success(lanewise_vulkan_wrap_buffer(nullptr, output, &to));

    VkSemaphore captured = application.make_semaphore(false),
                finished = application.make_semaphore(false);
    application.copy({source.handle, 0, from.size}, from, VK_NULL_HANDLE, captured);
    expect_success(lanewise_vulkan_wait_semaphore(nullptr, captured, 0));
    expect(smooth(on_device, output) == 0, "smooth on wrapped buffers");
    expect_success(lanewise_vulkan_signal_semaphore(nullptr, finished, 0));
    application.copy(to, {source.handle, 0, to.size}, finished);

    uint64_t ticket = 0;
    expect_success(lanewise_vulkan_get_ticket(nullptr, &ticket));
    for (int has_run = 0; has_run == 0; std::this_thread::yield()) {
        expect_success(lanewise_vulkan_poll(nullptr, ticket, &has_run));
    }
    application.wait_until_idle();
    expect_result(is_smoothed(input, Bytes(source.bytes, 131, 21)),
                  "the result in the application's buffer");
    weigh_from_the_host(Floats(67, 9, 3));
}

void start_again_from_a_saved_cache() {
    std::string saved;
    const auto write = [](void *to, const void *data, size_t size) {
        static_cast<std::string *>(to)->assign(static_cast<const char *>(data), size);
        return 0;
    };
    expect_success(lanewise_vulkan_save_cache(nullptr, write, &saved));
    expect_success(lanewise_vulkan_close(nullptr));

    expect_success(lanewise_vulkan_set(nullptr, "direct_copies", "0"));
    expect_success(lanewise_vulkan_set(nullptr, "push_descriptors", "0"));
    int accepted = 0;
    expect_success(lanewise_vulkan_load_cache(nullptr, saved.data(), saved.size(), &accepted));
    expect(accepted == 1, "loading the cache");
    const auto both = [](void *) {
        return smooth(nullptr, nullptr) | call_weigh(nullptr, nullptr);
    };
    expect(std::async(std::launch::async, lanewise_vulkan_prepare, both, nullptr).get() == 0,
           "preparing");
    smooth_from_the_host();
    weigh_from_the_host(Floats(67, 9, 3));
    expect_success(lanewise_vulkan_close(nullptr));
}

void tour(bool is_large) {
    halide_set_custom_can_use_target_features(lanewise_can_use_target_features);
    lanewise_vulkan_properties_t device;
    if (lanewise_vulkan_probe(nullptr, &device) != 0) {
        std::printf("%s", lanewise_vulkan_error());
        expect(!smooth_from_the_host(), "falling back");
        std::printf("All is well on the CPU.\n");
        return;
    }
    expect(smooth_from_the_host(), "choosing the GPU");
    const int width = is_large ? 4032 : 70, height = is_large ? 3024 : 13;
    weigh_from_the_host(Floats(width, height, 3));
    weigh_from_the_host(Floats::make_interleaved(width, height, 3));
    start_again_from_a_saved_cache();
    smooth_in_an_application();
    std::printf("All is well on %s, with %u buffers of %u MiB.\n", device.name,
                device.max_buffers_per_kernel,
                static_cast<unsigned>(device.max_binding_bytes >> 20));
}

}  // namespace

int main(int argc, char **argv) {
    const auto has = [&](const std::string &word) {
        return std::count(argv + 1, argv + argc, word) > 0;
    };
    checks_results = !has("unchecked");
    halide_set_error_handler([](void *, const char *message) { halide_errors += message; });
    try {
        tour(has("large"));
        return 0;
    } catch (const std::exception &error) {
        std::printf("%s\n", error.what());
        return 1;
    }
}
