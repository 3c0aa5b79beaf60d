// Lets a bound function take Halide's Buffer, Func, Pipeline and Target from Halide's own Python
// module, and return a Target to it. That module was built with another version of pybind11, so the
// two share no registered types.
#pragma once

#include <Halide.h>
#include <pybind11/pybind11.h>

#include <typeinfo>

namespace lanewise::python {

/// The class or function `name` of the Python module `halide`.
pybind11::object from_halide(const char *name);

/// The C++ object inside `source`, or null if that is not an instance of Halide's class `name`.
void *unwrap(pybind11::handle source, const char *name, const std::type_info &type);

/// Makes this module's functions raise hl.HalideError for a Halide::Error.
void translate_halide_errors();

/// Passes the very object that Python holds, so that a change to it lasts.
template <typename T>
class HalideCaster {
public:
    template <typename>
    using cast_op_type = T &;

    bool load(pybind11::handle source, bool /*convert*/) {
        const char *name = pybind11::detail::type_caster<T>::name.text;
        object_ = static_cast<T *>(unwrap(source, name, typeid(T)));
        return object_ != nullptr;
    }

    operator T &() { return *object_; }

private:
    T *object_ = nullptr;
};

}  // namespace lanewise::python

namespace pybind11::detail {

template <>
struct type_caster<Halide::Buffer<>> : lanewise::python::HalideCaster<Halide::Buffer<>> {
    static constexpr auto name = const_name("Buffer");
};

template <>
struct type_caster<Halide::Func> : lanewise::python::HalideCaster<Halide::Func> {
    static constexpr auto name = const_name("Func");
};

template <>
struct type_caster<Halide::Pipeline> : lanewise::python::HalideCaster<Halide::Pipeline> {
    static constexpr auto name = const_name("Pipeline");
};

template <>
struct type_caster<Halide::Target> : lanewise::python::HalideCaster<Halide::Target> {
    static constexpr auto name = const_name("Target");

    static handle cast(const Halide::Target &target, return_value_policy, handle /*parent*/) {
        return lanewise::python::from_halide("Target")(target.to_string()).release();
    }
};

}  // namespace pybind11::detail
