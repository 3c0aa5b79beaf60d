#include "lanewise/audit.h"

#include "audit/analyze.h"
#include "audit/read_file.h"
#include "audit/validate.h"

namespace lanewise {

AuditReport audit(const void *spirv, size_t bytes, const AuditOptions &options) {
    const auditing::Module module(spirv, bytes);
    AuditReport report{{}, auditing::validate(module).remarks};
    auditing::Analysis analysis = auditing::analyze(module, options);
    for (auditing::LocatedFinding &located : analysis.findings) {
        report.findings.push_back(std::move(located.finding));
    }
    report.remarks.insert(report.remarks.end(), analysis.remarks.begin(), analysis.remarks.end());
    return report;
}

AuditReport audit(const std::vector<uint32_t> &spirv, const AuditOptions &options) {
    return audit(spirv.data(), spirv.size() * sizeof(uint32_t), options);
}

AuditReport audit_file(const std::string &path, const AuditOptions &options) {
    const std::string bytes = auditing::read_file(path);
    return audit(bytes.data(), bytes.size(), options);
}

}  // namespace lanewise
