// For Metal, Halide lays a kernel's shared Funcs out in one array of bytes, and likewise those on
// the heap. Lanewise's passes need each array to have one type, as Halide leaves them for Vulkan.
#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Whether a Metal kernel of `pipeline` has an array that is used at several types.
bool has_untyped_allocations(const Stmt &pipeline);

/// Halide's `fuse_gpu_thread_loops`, except that Metal kernels get an array for each type.
Stmt fuse_with_typed_allocations(const Stmt &pipeline, const Target &target);

}  // namespace lanewise
