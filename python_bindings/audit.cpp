#include "audit.h"

#include "lanewise/repair.h"

#include <pybind11/stl.h>

namespace lanewise::python {
namespace {

namespace py = pybind11;

/// A module's names need not be UTF-8.
py::object decode(const std::string &text) {
    return py::bytes(text).attr("decode")("utf-8", "replace");
}

py::tuple to_tuple(const Finding &finding) {
    py::list steps;
    for (const FindingStep &step : finding.steps) {
        steps.append(py::make_tuple(step.role, decode(step.description), decode(step.function),
                                    decode(step.file), step.line, step.offset));
    }
    py::dict missing;
    for (const auto &[id, name] : finding.missing_spec) {
        missing[py::int_(id)] = decode(name);
    }
    return py::make_tuple(finding.kind, finding.is_note, decode(finding.entry_point), steps,
                          missing, finding.fix, decode(to_string(finding)));
}

py::list to_list(const std::vector<Finding> &findings) {
    py::list list;
    for (const Finding &finding : findings) {
        list.append(to_tuple(finding));
    }
    return list;
}

py::list decode_all(const std::vector<std::string> &remarks) {
    py::list list;
    for (const std::string &remark : remarks) {
        list.append(decode(remark));
    }
    return list;
}

using OptionValues = std::tuple<decltype(AuditOptions::local_size), decltype(AuditOptions::spec),
                                decltype(AuditOptions::spec_by_name)>;

/// Calls `action` without the interpreter's lock, and raises `error` if it refuses the module.
template <typename Action>
auto run(py::handle error, const std::string &prefix, const OptionValues &values, Action action) {
    try {
        const py::gil_scoped_release unlocked;
        const auto &[local_size, spec, spec_by_name] = values;
        return action(AuditOptions{local_size, spec, spec_by_name});
    } catch (const AuditError &refusal) {
        py::set_error(error, decode(prefix + refusal.what()));
        throw py::error_already_set();
    }
}

}  // namespace

void define_audit(py::module_ &module) {
    static const py::handle error =
        py::exception<AuditError>(module, "AuditError", PyExc_ValueError).release();
    module.def("audit", [](const std::string &source, bool is_path, const OptionValues &values) {
        const AuditReport report =
            run(error, is_path ? source + ": " : "", values, [&](const auto &options) {
                return is_path ? audit_file(source, options)
                               : audit(source.data(), source.size(), options);
            });
        return py::make_tuple(to_list(report.findings), decode_all(report.remarks));
    });
    module.def("repair", [](const std::string &source, bool is_path, const OptionValues &values) {
        const RepairReport report =
            run(error, is_path ? source + ": " : "", values, [&](const auto &options) {
                return is_path ? repair_file(source, options)
                               : repair(source.data(), source.size(), options);
            });
        py::list left;
        for (const Unrepaired &one : report.left) {
            left.append(py::make_tuple(to_tuple(one.finding), decode(one.reason)));
        }
        const py::bytes spirv(reinterpret_cast<const char *>(report.spirv.data()),
                              report.spirv.size() * sizeof(uint32_t));
        return py::make_tuple(spirv, to_list(report.repaired), left, decode_all(report.remarks));
    });
}

}  // namespace lanewise::python
