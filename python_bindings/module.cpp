// lanewise._native. Its types are declared in lanewise/_native.pyi.
#include "halide_casters.h"

#include "driver/generator_hook.h"
#include "lanewise/devices.h"
#include "lanewise/lanewise.h"

#include <pybind11/stl.h>

namespace py = pybind11;

PYBIND11_MODULE(_native, module) {
    using namespace lanewise;

    python::translate_halide_errors();

    py::class_<Options>(module, "Options")
        .def(py::init<>())
        .def_readwrite("host_lane_limit", &Options::host_lane_limit);
    module.def("enable", py::overload_cast<Func &, const Target &, const Options &>(enable));
    module.def("enable", py::overload_cast<Pipeline &, const Target &, const Options &>(enable));

    py::class_<Device>(module, "Device", "A Vulkan device and its Halide target string.")
        .def_readonly("name", &Device::name)
        .def_readonly("target", &Device::target)
        .def("__repr__",
             [](const Device &device) { return "<lanewise.Device " + device.name + ">"; });
    module.def("devices", devices, "Every device, in the order of LANEWISE_DEVICE's indices.");
    module.def("selected_device", selected_device, "The device that pipelines run on.");
    module.def("device_target", device_target, "The hl.Target of the selected device.");

    module.def("generator_hook",
               [](const std::string &name, const std::map<std::string, std::string> &extra) {
                   const AutoschedulerParams hook = generator_hook({name, extra});
                   return std::pair(hook.name, hook.extra);
               });
}
