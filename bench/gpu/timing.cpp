#include "gpu/timing.h"

#include "gpu/cuda.h"
#include "gpu/functions.h"
#include "gpu/process.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <stdexcept>

namespace lanewise::bench {
namespace {

constexpr int calls_per_batch = 10;
constexpr int batches = 9;
constexpr int device_samples = 21;

/// A slow row takes no more batches after this long.
constexpr double enough_milliseconds = 1000;

/// A GPU lowers its clock while the host prepares a row, and takes this long to raise it again.
constexpr std::chrono::milliseconds warm_up_time{300};

/// A row's pipeline with its arguments.
class Call {
public:
    Call(const Row &row, DeviceImages &images) : images_(images) {
        if (row.workload.algorithm != Algorithm::Copy) {
            function_ = function_named(row.function());
        }
    }

    int with_limit(int limit) const {
        halide_buffer_t *input = images_.input().raw_buffer();
        halide_buffer_t *output = images_.output().raw_buffer();
        std::array<void *, 3> arguments{input, &limit, output};
        return function_ != nullptr
                   ? function_(arguments.data())
                   : halide_buffer_copy(nullptr, input, images_.interface(), output);
    }

    void operator()() const { succeed(with_limit(pixel_limit)); }

    void repeat_and_sync(int count) const {
        for (int i = 0; i < count; i++) {
            (*this)();
        }
        succeed(images_.output().device_sync());
    }

    void warm_up() const {
        repeat_and_sync(1);
        const auto end = std::chrono::steady_clock::now() + warm_up_time;
        while (std::chrono::steady_clock::now() < end) {
            repeat_and_sync(3);
        }
    }

    void round_trip() const {
        images_.input().set_host_dirty();
        (*this)();
        succeed(images_.output().copy_to_host());
    }

private:
    DeviceImages &images_;
    Function function_ = nullptr;
};

Timing summarize(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    return {times[times.size() / 2], times.front(), times.back(), static_cast<int>(times.size())};
}

Timing time_batches(int calls, const std::function<void()> &batch) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times;
    for (double total = 0; times.size() < batches && total < enough_milliseconds;) {
        const Clock::time_point start = Clock::now();
        batch();
        const std::chrono::duration<double, std::milli> time = Clock::now() - start;
        times.push_back(time.count() / calls);
        total += time.count();
    }
    return summarize(times);
}

/// The times that Lanewise's runtime prints to stderr during `work`, one for each kernel.
std::vector<double> kernel_times(const std::function<void()> &work) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::tmpfile(), std::fclose);
    const int real_stderr = dup(STDERR_FILENO);
    if (!file || real_stderr < 0 || dup2(fileno(file.get()), STDERR_FILENO) < 0) {
        throw std::system_error(errno, std::generic_category(), "can't redirect stderr");
    }
    work();
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);

    std::rewind(file.get());
    std::vector<double> times;
    for (double time = 0; std::fscanf(file.get(), " lanewise: %lf ms %*s", &time) == 1;) {
        times.push_back(time);
    }
    return times;
}

std::vector<double> lanewise_device_times(const Call &call) {
    kernel_times([&] { call.warm_up(); });
    const size_t per_call = kernel_times([&] { call.repeat_and_sync(1); }).size();
    const std::vector<double> kernels = kernel_times([&] { call.repeat_and_sync(device_samples); });
    if (per_call == 0 || kernels.size() != per_call * device_samples) {
        throw std::runtime_error("the runtime did not print a time for each kernel");
    }
    std::vector<double> times;
    for (auto first = kernels.begin(); first != kernels.end(); first += per_call) {
        times.push_back(std::accumulate(first, first + per_call, 0.0));
    }
    return times;
}

}  // namespace

Timing time_calls(const Row &row, DeviceImages &images) {
    const Call call(row, images);
    if (row.setting == Setting::Checked &&
        call.with_limit(1) != halide_error_code_requirement_failed) {
        throw std::runtime_error("the check does not fail when it should");
    }
    images.poison_output();
    call.warm_up();
    const Timing timing =
        row.setting == Setting::RoundTrip
            ? time_batches(1, [&] { call.round_trip(); })
            : time_batches(calls_per_batch, [&] { call.repeat_and_sync(calls_per_batch); });
    images.check_output();
    return timing;
}

bool has_device_time(const Row &row) {
    // Lanewise's profile covers kernels only.
    const bool has_kernels = row.workload.algorithm != Algorithm::Copy;
    return row.setting != Setting::RoundTrip &&
           (row.back_end == BackEnd::Cuda || (row.back_end == BackEnd::Lanewise && has_kernels));
}

Timing time_on_device(const Row &row, DeviceImages &images) {
    const Call call(row, images);
    return summarize(row.back_end == BackEnd::Cuda ? cuda_device_times(call, device_samples)
                                                   : lanewise_device_times(call));
}

}  // namespace lanewise::bench
