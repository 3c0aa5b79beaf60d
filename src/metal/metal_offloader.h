#pragma once

#include "control/control_statements.h"
#include "memory/variants.h"
#include "metal/print_metal.h"
#include "offload/bind_arguments.h"

namespace lanewise {

struct MetalVariant {
    Assumptions assumptions;
    Stmt ir;
    MetalFunction function;
};

struct MetalKernel {
    std::string func;
    KernelArguments arguments;
    MetalInterface interface;
    std::vector<MetalVariant> variants;  ///< Best first. The last assumes nothing.
};

/// Replaces kernels by calls of Halide's own Metal runtime, so that an application's device, queue
/// and buffers work as they do without Lanewise.
class MetalOffloader {
public:
    explicit MetalOffloader(const Target &target) : target_(target) {}

    /// The name that a variant of the next kernel gets in the source.
    std::string function_name(const std::string &func, size_t variant) const;

    /// Host code that runs the first variant whose assumptions hold.
    ///
    /// Rejects: more buffers, threads or threadgroup memory than Metal has. Where only the launch
    /// knows, that is an error at run time.
    Stmt launch(const MetalKernel &kernel);

    /// Makes `pipeline` compile the source of all kernels, and hold on to the library.
    Stmt finish(const Stmt &pipeline) const;

private:
    Target target_;
    int kernels_ = 0;
    std::string definitions_;
};

}  // namespace lanewise
