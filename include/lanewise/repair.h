// Removes from any Vulkan compute shader the hazards that the audit finds.
#pragma once

#include <lanewise/audit.h>

namespace lanewise {

/// A finding that is still in the output.
struct Unrepaired {
    Finding finding;
    std::string reason;
};

/// The offsets in its findings are those of the input.
struct RepairReport {
    /// The input itself, if nothing was repaired.
    std::vector<uint32_t> spirv;

    std::vector<Finding> repaired;
    std::vector<Unrepaired> left;
    std::vector<std::string> remarks;
};

/// Repairs what `audit` finds with the same options, as far as that is sure to be safe. The result
/// has been validated and audited. Throws AuditError for input that can't be audited.
LANEWISE_API RepairReport repair(const void *spirv, size_t bytes, const AuditOptions &options = {});
LANEWISE_API RepairReport repair(const std::vector<uint32_t> &spirv,
                                 const AuditOptions &options = {});
LANEWISE_API RepairReport repair_file(const std::string &path, const AuditOptions &options = {});

/// Also writes the result to `output`, whole or not at all. Throws AuditError if it can't, or if
/// `output` is the file `input`.
LANEWISE_API RepairReport repair_to_file(const std::string &input, const std::string &output,
                                         const AuditOptions &options = {});

}  // namespace lanewise
