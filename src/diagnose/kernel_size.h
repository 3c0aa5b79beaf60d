#pragma once

#include "device/profile.h"
#include "ir/halide.h"
#include "ir/kernel.h"

namespace lanewise {

/// Counts the operations that a kernel will have once its vectors are split, and stops the compile
/// as soon as there are too many. A compile takes time and memory in proportion to that number, in
/// Lanewise and then in the driver.
class KernelSize {
public:
    /// The error names the Func of `kernel`.
    KernelSize(const Stmt &kernel, const DeviceProfile &device)
        : func_(func_of_kernel(kernel)), limit_(device.most_operations) {}

    void add(const Stmt &s);
    void add(const Expr &e) { add(Evaluate::make(e)); }

private:
    std::string func_;
    int64_t limit_;
    int64_t operations_ = 0;
};

/// Rejects: a kernel with too many operations.
void refuse_oversized(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
