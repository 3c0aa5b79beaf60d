#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Counts the operations that a kernel will have once its vectors are split, and stops the compile
/// as soon as there are too many. A compile takes time and memory in proportion to that number, in
/// Lanewise and then in the driver.
class KernelSize {
public:
    /// The limit is that of the API of `kernel`, and the error names its Func.
    explicit KernelSize(const Stmt &kernel);

    void add(const Stmt &s);
    void add(const Expr &e) { add(Evaluate::make(e)); }

private:
    std::string func_;
    int64_t limit_;
    int64_t operations_ = 0;
};

/// Rejects: a kernel with too many operations.
void check_kernel_size(const Stmt &kernel);

}  // namespace lanewise
