#include "gpu/cuda.h"

#include "gpu/process.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <stdexcept>

// Halide's runtime defines these for applications to call or replace, in no header.
extern "C" int halide_cuda_acquire_context(void *user_context, void **context, bool create);
extern "C" int halide_cuda_release_context(void *user_context);

namespace lanewise::bench {
namespace {

/// The driver is opened at run time, so that building needs no CUDA toolkit.
template <typename... Arguments>
void call_driver(const char *name, Arguments... arguments) {
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = driver != nullptr ? dlsym(driver, name) : nullptr;
    if (function == nullptr) {
        throw std::runtime_error(fmt::format("found no libcuda.so.1 with {}", name));
    }
    if (const int code = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)) {
        throw std::runtime_error(fmt::format("{} gave CUDA error {}", name, code));
    }
}

}  // namespace

std::string describe_cuda_device() {
    int device = 0;
    int version = 0;
    std::array<char, 256> name{};
    call_driver("cuInit", 0U);
    call_driver("cuDeviceGet", &device, 0);
    call_driver("cuDeviceGetName", name.data(), static_cast<int>(name.size()), device);
    call_driver("cuDriverGetVersion", &version);
    return fmt::format("{}, CUDA {}.{}", name.data(), version / 1000, version % 1000 / 10);
}

std::vector<double> cuda_device_times(const std::function<void()> &call, int count) {
    void *context = nullptr;
    succeed(halide_cuda_acquire_context(nullptr, &context, true));
    succeed(halide_cuda_release_context(nullptr));
    call_driver("cuCtxPushCurrent_v2", context);

    std::vector<void *> events(count + 1);
    for (void *&event : events) {
        call_driver("cuEventCreate", &event, 0U);
    }
    void *const default_stream = nullptr;
    for (void *event : events) {
        call();
        call_driver("cuEventRecord", event, default_stream);
    }
    call_driver("cuEventSynchronize", events.back());

    std::vector<double> times;
    for (int i = 0; i < count; i++) {
        float time = 0;
        call_driver("cuEventElapsedTime", &time, events[i], events[i + 1]);
        times.push_back(time);
    }
    for (void *event : events) {
        call_driver("cuEventDestroy_v2", event);
    }
    call_driver("cuCtxPopCurrent_v2", &context);
    return times;
}

}  // namespace lanewise::bench
