#pragma once

#include "ir/halide.h"
#include "lanewise/lanewise.h"
#include "printers/stand_in_device.h"

namespace lanewise::test {

/// The host with `api`, and for OpenCL with its 64-bit features.
Target target_with(DeviceAPI api);

/// What a caller sees of a call.
struct CallResult {
    int code = 0;
    std::string message, printed;
};

/// The kernel function that a stand-in was last asked to run.
std::string &last_entry();

/// A pipeline compiled for Host by Halide alone, or for a device API through Lanewise. OpenCL runs
/// on Halide's runtime. For the others, the host code runs against the stand-ins of drivers.h.
class ApiPipeline {
public:
    ApiPipeline(const Func &output, DeviceAPI api, const Options &options = {});

    /// `pipeline` has been enabled for `device`, which may have another system than the host's.
    ApiPipeline(Pipeline pipeline, const Target &device);

    /// Calls it with the values that its parameters have now.
    CallResult run(Realization &results, bool copies_to_host = true) const;

    /// The kernels, in the API's language.
    const std::string &source() const { return source_; }

private:
    std::vector<InferredArgument> arguments_;
    std::string source_;
    JITModule code_;
};

}  // namespace lanewise::test
