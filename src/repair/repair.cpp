#include "lanewise/repair.h"

#include "audit/validate.h"
#include "repair/barriers.h"
#include "repair/indices.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>

namespace lanewise {
namespace repairing {
namespace {

using auditing::LocatedFinding;
using HazardType = auditing::Hazard::Type;

/// The audit names one product for each index, so an index with several takes a round for each.
constexpr int max_rounds = 16;

/// A module on its way from the input to the output. It has been validated and audited.
struct Version {
    Version(const void *spirv, size_t bytes, const AuditOptions &options)
        : module(spirv, bytes), validation(auditing::validate(module)),
          analysis(auditing::analyze(module, options)) {}

    std::vector<LocatedFinding> findings_of(HazardType type) const {
        std::vector<LocatedFinding> found;
        std::copy_if(analysis.findings.begin(), analysis.findings.end(), std::back_inserter(found),
                     [&](const LocatedFinding &finding) { return finding.type == type; });
        return found;
    }

    Module module;
    auditing::Validation validation;
    auditing::Analysis analysis;
};

class Repairer {
public:
    Repairer(const void *spirv, size_t bytes, const AuditOptions &options)
        : options_(options), input_(std::make_shared<Version>(spirv, bytes, options)),
          current_(input_) {
        report_.spirv.resize(bytes / sizeof(uint32_t));
        std::memcpy(report_.spirv.data(), spirv, bytes);
    }

    RepairReport run() {
        // Barriers come first, since an index that was constant may then depend on the flag.
        bool adds_shared_memory = false;
        const bool has_flags = attempt(HazardType::DivergentBarrier, [&](const auto &) {
            BarrierRepair repair = repair_barriers(current_->module, current_->analysis, options_);
            adds_shared_memory = repair.adds_shared_memory;
            return std::optional(std::move(repair.edited));
        });
        for (int round = 0; round < max_rounds && subtract_products(); round++) {
        }
        attempt(HazardType::DynamicVectorIndex, [&](const std::vector<LocatedFinding> &findings) {
            return repair_indices(findings,
                                  [](IndexRepairs &repairs, const LocatedFinding &finding) {
                                      repairs.choose_among_components(*finding.site);
                                  });
        });
        sort_findings();
        report_.remarks = current_->validation.remarks;
        report_.remarks.insert(report_.remarks.end(), input_->analysis.remarks.begin(),
                               input_->analysis.remarks.end());
        if (has_flags && adds_shared_memory) {
            report_.remarks.emplace_back("The output needs 4 more bytes of shared memory, to vote "
                                         "on whether any invocation still has work.");
        }
        return std::move(report_);
    }

private:
    /// A hazard's type, and its site's offset in the input.
    using Site = std::pair<HazardType, uint32_t>;
    using Repair = std::function<std::optional<Edited>(const std::vector<LocatedFinding> &)>;

    uint32_t in_input(uint32_t offset) const {
        for (auto step = history_.rbegin(); step != history_.rend(); ++step) {
            offset = step->origin_of(offset);
        }
        return offset;
    }

    Site site_of(const LocatedFinding &finding) const {
        return {finding.type, in_input(finding.site->offset)};
    }

    bool subtract_products() {
        return attempt(HazardType::WrappedIndex, [&](const std::vector<LocatedFinding> &findings) {
            return repair_indices(
                findings, [](IndexRepairs &repairs, const LocatedFinding &finding) {
                    repairs.subtract_product(*finding.source, finding.source_operand);
                });
        });
    }

    std::optional<Edited>
    repair_indices(const std::vector<LocatedFinding> &findings,
                   const std::function<void(IndexRepairs &, const LocatedFinding &)> &repair) {
        Editor editor(current_->module);
        IndexRepairs repairs(editor);
        bool has_changes = false;
        for (const LocatedFinding &finding : findings) {
            try {
                repair(repairs, finding);
                has_changes = true;
            } catch (const Unrepairable &reason) {
                reasons_[site_of(finding)] = reason.what();
            }
        }
        return has_changes ? std::optional(editor.finish()) : std::nullopt;
    }

    /// Goes on with the result of `repair`, if there is one and it passes its checks.
    bool attempt(HazardType type, const Repair &repair) {
        const std::vector<LocatedFinding> findings = current_->findings_of(type);
        std::string reason;
        try {
            if (!input_->validation.objection.empty()) {
                throw Unrepairable("The validator is too old to check a repair of this module.");
            }
            std::optional<Edited> edited = findings.empty() ? std::nullopt : repair(findings);
            if (edited) {
                accept(std::move(*edited));
            }
            return edited.has_value();
        } catch (const Unrepairable &refusal) {
            reason = refusal.what();
        } catch (const AuditError &error) {
            reason = fmt::format("The result would be refused: {}", error.what());
        }
        for (const LocatedFinding &finding : findings) {
            reasons_.emplace(site_of(finding), reason);
        }
        return false;
    }

    void accept(Edited edited) {
        auto next = std::make_shared<Version>(edited.words.data(),
                                              edited.words.size() * sizeof(uint32_t), options_);
        if (!next->validation.objection.empty()) {
            throw AuditError("invalid SPIR-V: " + next->validation.objection);
        }
        const HazardType barrier = HazardType::DivergentBarrier;
        if (next->findings_of(barrier).size() > current_->findings_of(barrier).size()) {
            throw Unrepairable("The result would have a new divergent barrier.");
        }
        current_ = std::move(next);
        report_.spirv = std::move(edited.words);
        history_.push_back(std::move(edited));
    }

    /// The audit of the output says what is left.
    void sort_findings() {
        std::set<Site> remaining;
        for (const LocatedFinding &located : current_->analysis.findings) {
            const Site site = *remaining.insert(site_of(located)).first;
            const auto reason =
                reasons_.emplace(site, "The audit still finds it after the repair.");
            report_.left.push_back({located.finding, reason.first->second});
            for (FindingStep &step : report_.left.back().finding.steps) {
                step.offset = in_input(step.offset);
            }
        }
        for (const LocatedFinding &located : input_->analysis.findings) {
            if (remaining.count({located.type, located.site->offset}) == 0) {
                report_.repaired.push_back(located.finding);
            }
        }
    }

    const AuditOptions &options_;
    std::shared_ptr<const Version> input_;
    std::shared_ptr<const Version> current_;
    std::vector<Edited> history_;
    std::map<Site, std::string> reasons_;
    RepairReport report_;
};

}  // namespace
}  // namespace repairing

RepairReport repair(const void *spirv, size_t bytes, const AuditOptions &options) {
    return repairing::Repairer(spirv, bytes, options).run();
}

RepairReport repair(const std::vector<uint32_t> &spirv, const AuditOptions &options) {
    return repair(spirv.data(), spirv.size() * sizeof(uint32_t), options);
}

}  // namespace lanewise
