// Device memory for the stand-ins of drivers.h. It is on the host.
#pragma once

#include "printers/drivers.h"
#include "runtime/runtime.h"

namespace lanewise::test {

/// The functions of the runtime that just-in-time pipelines share.
const runtime::HalideFunctions &halide_runtime();

const halide_device_interface_t *stand_in_interface();

DeviceHandle &handle_of(const halide_buffer_t *buffer);

}  // namespace lanewise::test
