// Lets a bound function take Halide's Pipeline and Target from Halide's own Python module, and
// return a Target to it. That module may have been built with any version of pybind11, so the two
// share no registered types.
#pragma once

#include <Halide.h>
#include <pybind11/pybind11.h>

namespace lanewise::python {

/// The class or function `name` of the Python module `halide`.
pybind11::object from_halide(const char *name);

/// The C++ handle behind an hl.Pipeline.
Halide::Pipeline unwrap_pipeline(pybind11::handle pipeline);

/// Makes this module's functions raise hl.HalideError for a Halide::Error.
void translate_halide_errors();

}  // namespace lanewise::python

namespace pybind11::detail {

template <>
struct type_caster<Halide::Target> {
    PYBIND11_TYPE_CASTER(Halide::Target, const_name("halide.Target"));

    bool load(handle source, bool /*convert*/) {
        if (!isinstance(source, lanewise::python::from_halide("Target"))) {
            return false;
        }
        value = Halide::Target(std::string(str(source)));
        return true;
    }

    static handle cast(const Halide::Target &target, return_value_policy, handle /*parent*/) {
        return lanewise::python::from_halide("Target")(target.to_string()).release();
    }
};

template <>
struct type_caster<Halide::Pipeline> {
    PYBIND11_TYPE_CASTER(Halide::Pipeline, const_name("halide.Pipeline"));

    bool load(handle source, bool /*convert*/) {
        if (!isinstance(source, lanewise::python::from_halide("Pipeline"))) {
            return false;
        }
        value = lanewise::python::unwrap_pipeline(source);
        return true;
    }
};

}  // namespace pybind11::detail
