#pragma once

#include "runtime/session.h"

namespace lanewise::runtime {

/// Records one kernel, as kernel_table.h describes for lanewise_launch.
///
/// Rejects, naming the kernel and before recording anything: a launch past a limit of the device,
/// a feature that it lacks, and a buffer that is not on it.
void launch_kernel(Session &session, const TableReader &table, int32_t index, const int32_t *grid,
                   const uint32_t *words, halide_buffer_t *const *buffers, uint32_t *status);

}  // namespace lanewise::runtime
