#pragma once

#include "ir/halide.h"

namespace lanewise {

/// The uint32 buffer in which a kernel records its first failed check.
constexpr char status_buffer[] = "lanewise.status";

/// Host code that allocates that buffer around `body`. A log of prints makes it large.
Stmt with_status_words(int words, const Stmt &body);

/// A buffer that a kernel accesses and does not allocate.
struct DeviceBuffer {
    std::string name;
    bool read = false;
    bool written = false;
};

struct KernelMemory {
    std::vector<DeviceBuffer> buffers;  // by first use
    std::vector<const Allocate *> shared;
    bool has_barriers = false;

    /// Null if the kernel allocates `name` or never accesses it.
    const DeviceBuffer *find_buffer(const std::string &name) const;
};

KernelMemory find_kernel_memory(const Stmt &kernel);

/// "blur" for "blur.3": Halide numbers the allocations in a kernel.
std::string func_of_allocation(const std::string &name);

struct PrivateArray {
    std::string func;
    int64_t bytes = 0;  ///< In each thread.
};

PrivateArray largest_private_array(const Stmt &kernel);

}  // namespace lanewise
