#include "audit.h"

#include "lanewise/audit.h"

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

}  // namespace

void define_audit(py::module_ &module) {
    static const py::handle error =
        py::exception<AuditError>(module, "AuditError", PyExc_ValueError).release();
    module.def("audit", [](const std::string &source, bool is_path,
                           const decltype(AuditOptions::local_size) &local_size,
                           const decltype(AuditOptions::spec) &spec) {
        const AuditOptions options{local_size, spec};
        AuditReport report;
        try {
            const py::gil_scoped_release unlocked;
            report = is_path ? audit_file(source, options)
                             : audit(source.data(), source.size(), options);
        } catch (const AuditError &refusal) {
            py::set_error(error, decode((is_path ? source + ": " : "") + refusal.what()));
            throw py::error_already_set();
        }
        py::list findings;
        for (const Finding &finding : report.findings) {
            findings.append(to_tuple(finding));
        }
        return py::make_tuple(findings, report.remarks);
    });
}

}  // namespace lanewise::python
