#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Turns a sum across lanes of products of bytes into dot products of packed words, four bytes at
/// a time. It does so for Targets with Vulkan 1.3, where every device has that instruction.
///
/// Needs: arithmetic already lowered.
Stmt use_dot_products(const Stmt &kernel, const Target &target);

}  // namespace lanewise
