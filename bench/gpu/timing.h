// Times one row, in the current process.
#pragma once

#include "gpu/images.h"

#include <optional>

namespace lanewise::bench {

/// Milliseconds a call.
struct Timing {
    double median = 0;
    double least = 0;
    double most = 0;
    int samples = 0;
};

/// The time on the host's clock. Throws if the output is wrong.
Timing time_calls(const Row &row, DeviceImages &images);

/// Whether the back end can tell a row's time on the device.
bool has_device_time(const Row &row);

/// For Lanewise, the sum of a call's kernels, which needs LANEWISE_PROFILE=1 since before the
/// device was opened. For CUDA, the time between events.
Timing time_on_device(const Row &row, DeviceImages &images);

}  // namespace lanewise::bench
