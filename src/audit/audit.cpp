#include "lanewise/audit.h"

#include "audit/describe.h"
#include "audit/lower.h"
#include "audit/validate.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace lanewise {
namespace auditing {
namespace {

void add_remark(AuditReport &report, const std::string &remark) {
    if (std::find(report.remarks.begin(), report.remarks.end(), remark) == report.remarks.end()) {
        report.remarks.push_back(remark);
    }
}

void audit_entry_point(const Module &module, const Types &types, Budget &budget,
                       const AuditOptions &options, const Instruction &entry_point,
                       AuditReport &report) {
    Constants constants(module, types, budget, options, entry_point.id(0));
    const std::deque<Function> functions =
        lower(module, types, budget, constants, entry_point.id(0));
    const Program program(functions.back(), budget);

    const std::array<LatticeValue, 3> &size = constants.local_size();
    const bool has_one_invocation =
        std::all_of(size.begin(), size.end(),
                    [](const LatticeValue &fact) { return fact.is_known() && fact.value == 1; });
    for (const Hazard &hazard : find_hazards(module, program, budget, has_one_invocation)) {
        Finding &finding = report.findings.emplace_back(describe(module, hazard));
        finding.entry_point = entry_point.text(3);
        finding.missing_spec = constants.missing(hazard.origins);
    }

    for (const std::string &remark : constants.remarks()) {
        add_remark(report, remark);
    }
    if (program.dropped_constants() && !report.findings.empty()) {
        add_remark(report, "There are too many calls to follow the constants that each passes, so "
                           "some findings may be false.");
    }
}

}  // namespace
}  // namespace auditing

AuditReport audit(const void *spirv, size_t bytes, const AuditOptions &options) {
    using namespace auditing;
    if (options.local_size &&
        std::count(options.local_size->begin(), options.local_size->end(), 0U) != 0) {
        refuse("the local size has to be at least 1 in each dimension");
    }
    const Module module(spirv, bytes);
    AuditReport report;
    if (!validate(module)) {
        add_remark(report, "The module is too large to validate the nesting of its control flow "
                           "quickly. spirv-val checks that.");
    }
    const Types types(module);
    Budget budget(module.words().size());
    for (const Instruction *entry_point : module.compute_entry_points()) {
        audit_entry_point(module, types, budget, options, *entry_point, report);
    }
    return report;
}

AuditReport audit(const std::vector<uint32_t> &spirv, const AuditOptions &options) {
    return audit(spirv.data(), spirv.size() * sizeof(uint32_t), options);
}

AuditReport audit_file(const std::string &path, const AuditOptions &options) {
    const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rb"), std::fclose);
    std::string bytes;
    std::array<char, 1 << 14> chunk{};
    while (file && bytes.size() <= max_audit_bytes && !std::feof(file.get()) &&
           !std::ferror(file.get())) {
        bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    }
    if (!file || std::ferror(file.get())) {
        auditing::refuse("can't be read: {}", std::strerror(errno));
    }
    return audit(bytes.data(), bytes.size(), options);
}

}  // namespace lanewise
