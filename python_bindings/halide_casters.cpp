#include "halide_casters.h"

#include <utility>

namespace lanewise::python {

namespace py = pybind11;

py::object from_halide(const char *name) {
    return py::module_::import("halide").attr(name);
}

void *unwrap(py::handle source, const char *name, const std::type_info &type) {
    if (!py::isinstance(source, from_halide(name))) {
        return nullptr;
    }
    // pybind11's protocol for handing a pointer to a module that shares only its C++ ABI.
    const py::object pointer = source.attr("_pybind11_conduit_v1_")(
        py::bytes(PYBIND11_PLATFORM_ABI_ID), py::capsule(&type, typeid(std::type_info).name()),
        py::bytes("raw_pointer_ephemeral"));
    if (pointer.is_none()) {
        throw py::import_error("Lanewise was built for the C++ ABI " PYBIND11_PLATFORM_ABI_ID
                               ", and the module halide for another. Rebuild Lanewise with g++.");
    }
    return pointer.cast<py::capsule>().get_pointer();
}

void translate_halide_errors() {
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(std::move(thrown));
        } catch (const Halide::Error &error) {
            py::set_error(from_halide("HalideError"), error.what());
        }
    });
}

}  // namespace lanewise::python
