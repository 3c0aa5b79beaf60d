#pragma once

#include "ir/halide.h"

namespace lanewise::test {

/// Schedules the pipeline of `output` for the GPU with "Mullapudi2016", "Li2018" or "Anderson2021".
/// The output and the inputs need estimates.
void autoschedule_for_gpu(const Func &output, const std::string &name, const Target &target);

}  // namespace lanewise::test
