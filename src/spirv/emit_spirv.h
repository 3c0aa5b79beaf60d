#pragma once

#include "device/profile.h"
#include "ir/halide.h"

namespace lanewise {

/// The uniform buffer of the argument words that don't fit into push constants.
constexpr char spill_buffer[] = "lanewise.arguments";

/// How a launch hands a kernel its data.
struct ShaderInterface {
    std::vector<std::string> bindings;  // the buffer at each binding of descriptor set 0
    uint32_t argument_words = 0;
};

struct Shader {
    std::vector<uint32_t> spirv;
    std::vector<Expr> specializations;  // the host's value for each SpecId
    uint32_t array_lengths = 0;   // how many of the last of those are lengths of shared arrays
    Expr shared_bytes;            // on the host, as an int64
    uint32_t features = 0;        // a set of table::Feature
    uint32_t float_controls = 0;  // a set of table::FloatControl
};

/// Prints `kernel` as a SPIR-V 1.3 module, node for node. A value that is at hand is not computed
/// or loaded again, and one that nothing uses is left out.
///
/// Needs: what verify_printable checks.
/// Guarantees: the bytes depend on no name in the kernel.
/// Rejects: a type that `device` has no flag for.
Shader emit_spirv(const Stmt &kernel, const ShaderInterface &interface,
                  const DeviceProfile &device);

}  // namespace lanewise
