#pragma once

#include <Halide.h>

// Passes are written in Halide's vocabulary. No public header includes this one.
namespace lanewise {
using namespace Halide;
using namespace Halide::Internal;
}  // namespace lanewise
