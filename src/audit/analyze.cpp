#include "audit/analyze.h"

#include "audit/describe.h"
#include "audit/lower.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace lanewise::auditing {
namespace {

constexpr size_t max_listed_opcodes = 8;

void add_remark(Analysis &analysis, const std::string &remark) {
    if (std::count(analysis.remarks.begin(), analysis.remarks.end(), remark) == 0) {
        analysis.remarks.push_back(remark);
    }
}

void analyze_entry_point(const Module &module, const Types &types, Budget &budget,
                         const AuditOptions &options, const Instruction &entry_point,
                         Analysis &analysis) {
    Constants constants(module, types, budget, options, entry_point.id(0));
    const std::deque<Function> functions =
        lower(module, types, budget, constants, entry_point.id(0));
    const Program program(functions.back(), constants.local_size(), budget);

    for (const Hazard &hazard : find_hazards(module, program, budget, analysis.divergences)) {
        Finding finding = describe(module, hazard);
        finding.entry_point = entry_point.text(3);
        finding.missing_spec = constants.missing(hazard.origins);
        analysis.findings.push_back({std::move(finding), hazard.type, hazard.site,
                                     hazard.source.node().instruction, hazard.source.operand,
                                     hazard.branch});
    }

    for (const std::string &remark : constants.remarks()) {
        add_remark(analysis, remark);
    }
    if (program.dropped_constants() && !analysis.findings.empty()) {
        add_remark(analysis, "There are too many calls to follow the constants that each passes, "
                             "so some findings may be false.");
    }
}

void remark_on_skipped_parts(const Module &module, Analysis &analysis) {
    std::set<uint32_t> opcodes;
    size_t entry_points = 0;
    for (const Instruction &i : module.instructions()) {
        entry_points += i.op == Op::OpEntryPoint ? 1 : 0;
        if (i.is_unknown && i.function != 0 && opcodes.size() < max_listed_opcodes) {
            opcodes.insert(static_cast<uint32_t>(i.op));
        }
    }
    if (!opcodes.empty()) {
        add_remark(analysis,
                   fmt::format("It has instructions that the audit doesn't know (opcode {}). Their "
                               "results are taken to differ between invocations, and the memory "
                               "that they point to is taken to be written.",
                               fmt::join(opcodes, ", ")));
    }
    if (entry_points > module.compute_entry_points().size()) {
        add_remark(analysis, "Its entry points for other stages than compute were skipped.");
    }
}

}  // namespace

Analysis analyze(const Module &module, const AuditOptions &options) {
    if (options.local_size &&
        std::count(options.local_size->begin(), options.local_size->end(), 0U) != 0) {
        refuse("the local size has to be at least 1 in each dimension");
    }
    Analysis analysis;
    remark_on_skipped_parts(module, analysis);
    const Types types(module);
    Budget budget(module.words().size());
    for (const Instruction *entry_point : module.compute_entry_points()) {
        analyze_entry_point(module, types, budget, options, *entry_point, analysis);
    }
    return analysis;
}

}  // namespace lanewise::auditing
