// Finds hazards in any Vulkan compute shader. It needs neither Halide.h nor a device.
#pragma once

#include <lanewise/export.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace lanewise {

/// A larger module is refused unread.
inline constexpr size_t max_audit_bytes = size_t{16} << 20;

/// It is converted to the constant's own type, which it has to fit.
using SpecValue = std::variant<bool, int64_t, double>;

/// Later releases may add members, so set the ones that you need by name.
struct AuditOptions {
    /// Replaces the module's local size, and gives the specialization constants that it is made of.
    std::optional<std::array<uint32_t, 3>> local_size;

    /// Specialization constants by their id. Any other one may have any value.
    std::map<uint32_t, SpecValue> spec;

    /// More of them, by the names that the module gives them.
    std::map<std::string, SpecValue> spec_by_name;
};

/// An instruction that takes part in a finding. Names are the module's bytes, valid UTF-8 or not.
struct FindingStep {
    /// "barrier", "branch", "source", "call" or "access".
    std::string role;
    std::string description;
    std::string function;

    /// Empty and zero without debug information.
    std::string file;
    uint32_t line = 0;

    /// In bytes, as `spirv-dis --offsets` shows it.
    size_t offset = 0;
};

struct Finding {
    /// "divergent-barrier", "dynamic-vector-index" or "wrapped-index".
    std::string kind;

    /// A note is a suspicion, not a known fault.
    bool is_note = false;

    std::string entry_point;
    std::vector<FindingStep> steps;

    /// The ids and names of the specialization constants that it hangs on and that were not given.
    std::map<uint32_t, std::string> missing_spec;

    std::string fix;
};

struct AuditReport {
    std::vector<Finding> findings;

    /// What to know about this run, such as an option that had no effect.
    std::vector<std::string> remarks;
};

/// The module or the options can't be audited. The message names the cause.
class LANEWISE_API AuditError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The module has entry points only for other stages, such as vertices and fragments.
class LANEWISE_API NoComputeShader : public AuditError {
public:
    using AuditError::AuditError;
};

/// Audits each compute entry point of a SPIR-V binary, or throws AuditError.
LANEWISE_API AuditReport audit(const void *spirv, size_t bytes, const AuditOptions &options = {});
LANEWISE_API AuditReport audit(const std::vector<uint32_t> &spirv,
                               const AuditOptions &options = {});
LANEWISE_API AuditReport audit_file(const std::string &path, const AuditOptions &options = {});

/// The lines that `lanewise audit` prints. Control characters in names are escaped.
LANEWISE_API std::string to_string(const Finding &finding);

}  // namespace lanewise
