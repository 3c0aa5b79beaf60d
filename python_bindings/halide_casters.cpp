#include "halide_casters.h"

#include <utility>

namespace lanewise::python {

namespace py = pybind11;

py::object from_halide(const char *name) {
    return py::module_::import("halide").attr(name);
}

// An autoscheduler is the one kind of C++ function that Python can hand a Pipeline to.
Halide::Pipeline unwrap_pipeline(py::handle pipeline) {
    thread_local Halide::Pipeline received;
    static const char *const receiver = [] {
        const char *name = "lanewise.unwrap";
        Halide::Pipeline::add_autoscheduler(
            name, [](const Halide::Pipeline &given, auto &&...) { received = given; });
        return name;
    }();
    pipeline.attr("apply_autoscheduler")(from_halide("Target")(),
                                         from_halide("AutoschedulerParams")(receiver));
    return std::exchange(received, {});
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
