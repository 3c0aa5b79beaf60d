#pragma once

#include "ir/halide.h"

namespace lanewise::test {

/// C++ statements that rebuild `s`, shared nodes included, and leave it in the variable `program`.
std::string to_cpp(const Stmt &s);

}  // namespace lanewise::test
