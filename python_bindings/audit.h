#pragma once

#include <pybind11/pybind11.h>

namespace lanewise::python {

/// Defines what lanewise/_audit.py wraps.
void define_audit(pybind11::module_ &module);

}  // namespace lanewise::python
