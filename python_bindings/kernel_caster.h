// Lets a bound function return a CompiledKernel, as the data classes of lanewise/kernels.py.
#pragma once

#include "lanewise/compiled_kernel.h"

#include <pybind11/pybind11.h>

namespace pybind11::detail {

template <>
struct type_caster<lanewise::CompiledKernel> {
    static constexpr auto name = const_name("CompiledKernel");

    static handle cast(const lanewise::CompiledKernel &kernel, return_value_policy, handle parent);
};

}  // namespace pybind11::detail
