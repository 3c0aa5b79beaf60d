#pragma once

#include "driver/pass.h"
#include "lanewise/lanewise.h"
#include "offload/host_facts.h"

#include <memory>

namespace lanewise {

/// Compiles one pipeline's kernels for an API whose shaders Lanewise writes itself.
class Backend {
public:
    virtual ~Backend() = default;

    /// Takes `kernel` from Halide's lowered IR to its launch, and fills in its `report`.
    virtual Stmt compile(const For *kernel, HostFacts &facts, PassContext &context,
                         CompiledKernel &report) = 0;

    /// Adds to `pipeline` what all its launches share, such as the shaders.
    virtual Stmt finish(const Stmt &pipeline) = 0;
};

std::unique_ptr<Backend> make_metal_backend(const Target &target);
std::unique_ptr<Backend> make_vulkan_backend(const Target &target);

}  // namespace lanewise
