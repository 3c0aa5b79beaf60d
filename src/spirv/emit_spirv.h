#pragma once

#include "device/profile.h"
#include "ir/halide.h"

namespace lanewise {

/// How a launch hands a kernel its data.
struct ShaderInterface {
    std::vector<std::string> bindings;  // the buffer at each binding of descriptor set 0
    uint32_t push_constant_words = 0;
};

struct Shader {
    std::vector<uint32_t> spirv;
    std::vector<Expr> specializations;  // the host's value for each SpecId
    Expr shared_bytes;                  // on the host, as an int64
    uint32_t features = 0;              // a set of table::Feature
};

/// Prints `kernel` as a SPIR-V 1.3 module, node for node.
///
/// Needs: what verify_printable checks.
/// Guarantees: the bytes depend on no name in the kernel.
/// Rejects: a type that `device` has no flag for.
Shader emit_spirv(const Stmt &kernel, const ShaderInterface &interface,
                  const DeviceProfile &device);

}  // namespace lanewise
