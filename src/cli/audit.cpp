#include "cli/audit_run.h"
#include "cli/baseline.h"
#include "cli/commands.h"
#include "cli/host_values.h"
#include "cli/paths.h"
#include "cli/project.h"
#include "cli/steps.h"

#include <algorithm>
#include <iostream>

namespace lanewise::cli {
namespace {

class Auditor {
public:
    explicit Auditor(const AuditArguments &arguments)
        : flags_(parse_options(arguments.host)), project_(arguments.host.project) {
        run_.kinds = {arguments.kinds.begin(), arguments.kinds.end()};
    }

    void add_path(const std::string &path) {
        if (std::error_code missing; !std::filesystem::is_directory(path, missing)) {
            return add_module(path);
        }
        try {
            for (const std::string &module : modules_in(path)) {
                add_module(module);
            }
        } catch (const std::runtime_error &error) {
            run_.modules.push_back({path, error.what(), false, {}, {}});
        }
    }

    AuditRun finish() {
        // A run that audits nothing must not pass.
        const bool has_compute_shader =
            std::any_of(run_.modules.begin(), run_.modules.end(),
                        [](const AuditedModule &module) { return !module.is_skipped; });
        std::vector<std::vector<std::string>> remarks;
        for (AuditedModule &module : run_.modules) {
            if (module.is_skipped && has_compute_shader) {
                module.error.reset();
                module.remarks.emplace_back("Skipped, since it has no compute entry point.");
            } else if (!module.error) {
                remarks.push_back(module.remarks);
            }
        }
        require_names_used(flags_, remarks);
        for (const std::string &line : project_.unused_entries()) {
            std::cerr << line << "\n";
        }
        return std::move(run_);
    }

private:
    /// A kind, a suppression, and the places of the hazard and of its branch.
    using Identity = std::tuple<std::string, std::optional<std::string>,
                                std::vector<std::pair<std::string, uint32_t>>>;

    void add_module(const std::string &path) {
        AuditedModule &module = run_.modules.emplace_back();
        module.path = path;
        try {
            AuditReport report = audit_file(path, overlay(project_.options_for(path), flags_));
            module.remarks = std::move(report.remarks);
            for (const Finding &finding : report.findings) {
                if (run_.reports(finding.kind)) {
                    module.findings.emplace_back(finding, &merge(path, finding));
                }
            }
        } catch (const NoComputeShader &refusal) {
            module.error = refusal.what();
            module.is_skipped = true;
        } catch (const AuditError &refusal) {
            module.error = refusal.what();
        }
    }

    SourceFinding &merge(const std::string &path, const Finding &finding) {
        const std::optional<std::string> suppression = project_.suppression_of(path, finding);
        Identity identity{finding.kind, suppression, {}};
        for (const FindingStep *step : places_of(finding)) {
            std::get<2>(identity).emplace_back(has_line(*step) ? source_from({}, step->file) : path,
                                               has_line(*step) ? step->line : step->offset);
        }
        SourceFinding *&found = by_identity_[identity];
        if (found == nullptr) {
            found = &run_.findings.emplace_back(SourceFinding{finding, {path}, suppression});
        } else if (found->modules.back() != path) {
            found->modules.push_back(path);
        }
        return *found;
    }

    AuditOptions flags_;
    Project project_;
    AuditRun run_;
    std::map<Identity, SourceFinding *> by_identity_;
};

}  // namespace

int audit_paths(const AuditArguments &arguments) {
    Auditor auditor(arguments);
    for (const std::string &path : arguments.paths) {
        auditor.add_path(path);
    }
    AuditRun run = auditor.finish();

    int status = 0;
    for (const AuditedModule &module : run.modules) {
        if (module.error) {
            std::cerr << module.path << ": " << *module.error << "\n";
            status = bad_input;
        }
    }
    if (arguments.write_baseline && status == bad_input) {
        std::cerr << *arguments.write_baseline
                  << " was not written, since it would be incomplete.\n";
    } else if (arguments.write_baseline) {
        write_baseline(*arguments.write_baseline, run);
    } else if (const size_t gone =
                   arguments.baseline ? apply_baseline(*arguments.baseline, run) : 0) {
        std::cerr
            << *arguments.baseline << " has findings that this run did not find (" << gone
            << "). If they are mended, write it again, so that no new ones take their place.\n";
    }
    for (const SourceFinding &found : run.findings) {
        status = std::max(status, found.finding.is_note || found.is_accepted() ? 0 : 1);
    }
    std::cout << (arguments.sarif ? to_sarif(run) : arguments.json ? to_json(run) : to_lines(run));
    return status;
}

}  // namespace lanewise::cli
