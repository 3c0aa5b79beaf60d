// lanewise._native. Its types are declared in lanewise/_native.pyi.
#include "audit.h"
#include "halide_casters.h"
#include "kernel_caster.h"

#include "ir/halide.h"
#include "lanewise/devices.h"
#include "lanewise/generator.h"
#include "lanewise/lanewise.h"

#include <pybind11/functional.h>
#include <pybind11/stl.h>

namespace py = pybind11;

namespace lanewise {
namespace {

/// A Python exception would have to pass through Halide's module, which can't read one of ours.
void call_on_kernel(Options &options, const decltype(Options::on_kernel) &callback) {
    options.on_kernel = [callback](const CompiledKernel &kernel) {
        try {
            callback(kernel);
        } catch (const py::error_already_set &error) {
            _halide_user_error << "Lanewise: on_kernel raised " << error.what();
        }
    };
}

void copy_to_device(Buffer<> &buffer) {
    _halide_user_assert(buffer.defined()) << "Lanewise: the Buffer is undefined.";
    const halide_device_interface_t *current = buffer.raw_buffer()->device_interface;
    _halide_user_assert(!current || current == device_interface())
        << "Lanewise: the Buffer is on another device interface. Call copy_to_host() and "
           "device_free() first.";

    // Outside a pipeline, Halide's runtime aborts on an error unless the call brings a handler.
    struct Context : JITUserContext {
        std::string message;
    } context;
    context.handlers.custom_error = [](JITUserContext *given, const char *message) {
        std::string &first = static_cast<Context *>(given)->message;
        first = first.empty() ? message : first;
    };
    const int error = buffer.get()->copy_to_device(device_interface(), &context);
    _halide_user_assert(error == 0)
        << (starts_with(context.message, "Lanewise") ? "" : "Lanewise: ") << context.message;
}

}  // namespace
}  // namespace lanewise

PYBIND11_MODULE(_native, module) {
    using namespace lanewise;

    python::translate_halide_errors();
    python::define_audit(module);

    py::class_<Options>(module, "Options")
        .def(py::init<>())
        .def("set", &Options::set)
        .def("call_on_kernel", call_on_kernel);
    module.def("enable", py::overload_cast<Func &, const Target &, const Options &>(enable));
    module.def("enable", py::overload_cast<Pipeline &, const Target &, const Options &>(enable));
    module.def("inspect", inspect);
    module.def("copy_to_device", copy_to_device,
               "Uploads an hl.Buffer to Lanewise's device, ahead of the pipelines that read it.");

    py::class_<Device>(module, "Device", "A Vulkan device and its Halide target string.")
        .def_readonly("name", &Device::name)
        .def_readonly("target", &Device::target)
        .def("__repr__",
             [](const Device &device) { return "<lanewise.Device " + device.name + ">"; });
    module.def("devices", devices, "Every device, in the order of LANEWISE_DEVICE's indices.");
    module.def("selected_device", selected_device, "The device that pipelines run on.");
    module.def("device_target", device_target, "The hl.Target of the selected device.");

    using Settings = std::map<std::string, std::string>;
    module.attr("option_prefix") = option_prefix;
    module.def("generator_hook",
               [](const std::string &name, const Settings &extra, const Settings &options) {
                   const AutoschedulerParams hook = generator_hook({name, extra}, options);
                   return std::pair(hook.name, hook.extra);
               });
}
