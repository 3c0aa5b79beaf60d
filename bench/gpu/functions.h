// The compiled pipelines, by name. The generator writes the definitions of the two tables.
#pragma once

#include <map>
#include <stdexcept>
#include <string>

namespace lanewise::bench {

/// A pipeline's `_argv` entry point, or null if it did not compile.
using Function = int (*)(void **arguments);
using Functions = std::map<std::string, Function>;

extern const Functions lanewise_functions;

/// Those that Halide compiled by itself: for the CPU, CUDA and Vulkan.
extern const Functions halide_functions;

inline bool was_generated(const std::string &name) {
    return lanewise_functions.count(name) + halide_functions.count(name) > 0;
}

inline Function function_named(const std::string &name) {
    const Functions &table = halide_functions.count(name) ? halide_functions : lanewise_functions;
    if (const Function function = table.at(name)) {
        return function;
    }
    throw std::runtime_error(name + " did not compile");
}

}  // namespace lanewise::bench
