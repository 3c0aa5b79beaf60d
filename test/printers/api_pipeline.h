#pragma once

#include "ir/halide.h"
#include "lanewise/lanewise.h"

namespace lanewise::test {

/// The host with `api`, and for OpenCL with its 64-bit features.
Target target_with(DeviceAPI api);

/// What a caller sees of a call.
struct CallResult {
    int code = 0;
    std::string message;
};

/// A pipeline compiled for Host by Halide alone, or for a device API through Lanewise. OpenCL runs
/// on Halide's runtime. For the others, the host code runs against the stand-ins of drivers.h.
class ApiPipeline {
public:
    ApiPipeline(const Func &output, DeviceAPI api, const Options &options = {});

    /// Calls it with the values that its parameters have now, and copies `results` to the host.
    CallResult run(Realization &results) const;

    /// What Halide's code generator printed.
    const std::string &source() const { return source_; }

private:
    std::vector<InferredArgument> arguments_;
    std::string source_;
    JITModule code_;
};

}  // namespace lanewise::test
