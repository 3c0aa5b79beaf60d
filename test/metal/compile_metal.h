#pragma once

#include "metal/include/stand_in_abi.h"

#include <string>

namespace lanewise::test {

/// The `__METAL_VERSION__` that sources are compiled for.
inline int metal_version = 300;

/// Compiles `source` for the CPU, against the headers in test/metal/include, and gives the kernel
/// function `name`. Throws a std::runtime_error with the compiler's words.
stand_in::Entry compile_metal(const std::string &source, const std::string &name);

}  // namespace lanewise::test
