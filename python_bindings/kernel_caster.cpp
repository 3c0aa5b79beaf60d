#include "kernel_caster.h"

#include "halide_casters.h"

#include <pybind11/stl.h>

#include <sstream>

namespace lanewise::python {
namespace {

namespace py = pybind11;

py::object data_class(const char *name) {
    return py::module_::import("lanewise.kernels").attr(name);
}

template <typename Enum>
py::object enumerator(const py::object &type, Enum value) {
    return type(static_cast<int>(value));
}

template <typename T>
std::string printed(const T &value) {
    std::ostringstream text;
    text << value;
    return text.str();
}

py::object convert(const MemoryAccess &access) {
    const py::object type = data_class("MemoryAccess");
    return type(enumerator(type.attr("Kind"), access.kind), access.buffer, printed(access.type),
                access.widths, enumerator(type.attr("Limit"), access.limit), access.reason);
}

py::object convert(const LaneGroups &vector) {
    return data_class("LaneGroups")(vector.lanes, vector.groups);
}

py::object convert(const KernelExit &exit) {
    const py::object type = data_class("KernelExit");
    return type(exit.what, enumerator(type.attr("Lowering"), exit.lowering), exit.reason);
}

py::object convert(const KernelVariant &variant);

template <typename T>
py::list convert_all(const std::vector<T> &values) {
    py::list list;
    for (const T &value : values) {
        list.append(convert(value));
    }
    return list;
}

py::object convert(const KernelVariant &variant) {
    const py::bytes spirv(reinterpret_cast<const char *>(variant.spirv.data()),
                          variant.spirv.size() * sizeof(uint32_t));
    return data_class("KernelVariant")(ir_text(variant), spirv, spirv_text(variant),
                                       variant.preconditions, convert_all(variant.accesses),
                                       variant.features, variant.source);
}

py::object convert(const CompiledKernel &kernel) {
    return data_class("CompiledKernel")(
        kernel.name, enumerator(from_halide("DeviceAPI"), kernel.device_api),
        convert_all(kernel.variants), convert_all(kernel.vectors), convert_all(kernel.exits),
        summary(kernel), py::tuple(py::cast(kernel.threads)), kernel.shared_bytes,
        kernel.has_run_time_shared_bytes, kernel.bindings, kernel.features, kernel.widened_by,
        kernel.not_widened_because, kernel.uses_matrices, kernel.no_matrices_because);
}

}  // namespace
}  // namespace lanewise::python

pybind11::handle pybind11::detail::type_caster<lanewise::CompiledKernel>::cast(
    const lanewise::CompiledKernel &kernel, return_value_policy /*policy*/, handle /*parent*/) {
    return lanewise::python::convert(kernel).release();
}
