#pragma once

#include "memory/variants.h"
#include "offload/bind_arguments.h"
#include "offload/index_terms.h"
#include "spirv/emit_spirv.h"
#include "table/table_writer.h"

namespace lanewise {

struct ShaderVariant {
    VariantPlan plan;
    Stmt ir;
    Shader shader;
    int least_subgroup_size = 0;
    table::Product product{};
};

/// A Vulkan kernel that is ready to launch.
struct DeviceKernel {
    std::string name;
    KernelArguments arguments;
    std::vector<ShaderVariant> variants;  // best first; the last assumes nothing

    /// For a kernel with checks: the size of its status buffer, and the host code that reads it.
    int status_words = 0;
    Stmt report;

    IndexTerms indices;

    /// Appends `variant`. It replaces the one before it if their shaders are the same.
    void add_variant(ShaderVariant variant);
};

/// Where the runtime puts each argument of `kernel`, which has been through bind_arguments.
ShaderInterface shader_interface(const Stmt &kernel, const KernelArguments &arguments);

/// Connects one pipeline to Lanewise's runtime.
class Offloader {
public:
    explicit Offloader(const Target &target) : target_(target) {}

    /// Enters `kernel` in the pipeline's table and returns the host code that runs it.
    Stmt launch(const DeviceKernel &kernel);

    /// Embeds the table in `pipeline` and puts its Vulkan buffers on our device interface.
    Stmt finish(const Stmt &pipeline) const;

private:
    Target target_;
    std::vector<KernelEntry> kernels_;
};

}  // namespace lanewise
