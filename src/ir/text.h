#pragma once

#include "ir/halide.h"

namespace lanewise {

/// `s` as Halide prints it. Unlike `operator<<`, this takes any length of straight-line code.
std::string to_text(const Stmt &s);

}  // namespace lanewise
