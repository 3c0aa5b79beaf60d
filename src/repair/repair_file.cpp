#include "audit/errors.h"
#include "audit/read_file.h"
#include "lanewise/repair.h"
#include "repair/write_file.h"

#include <filesystem>

namespace lanewise {

RepairReport repair_file(const std::string &path, const AuditOptions &options) {
    const std::string bytes = auditing::read_file(path);
    return repair(bytes.data(), bytes.size(), options);
}

RepairReport repair_to_file(const std::string &input, const std::string &output,
                            const AuditOptions &options) {
    if (std::error_code missing; std::filesystem::equivalent(input, output, missing)) {
        auditing::refuse("the output {} is the input. Give it another name, so that the original "
                         "is kept",
                         output);
    }
    RepairReport report = repair_file(input, options);
    repairing::write_file(output, {reinterpret_cast<const char *>(report.spirv.data()),
                                   report.spirv.size() * sizeof(uint32_t)});
    return report;
}

}  // namespace lanewise
