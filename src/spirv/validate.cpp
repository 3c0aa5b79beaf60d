#include "spirv/validate.h"

#include "audit/validate.h"
#include "device/profile.h"
#include "ir/errors.h"
#include "lanewise/audit.h"
#include "spirv/capabilities.h"

#include <fmt/ranges.h>
#include <spirv-tools/libspirv.hpp>

namespace lanewise {
namespace {

constexpr size_t header_words = 5;

spv_target_env environment_of(const DeviceProfile &device) {
    constexpr spv_target_env environments[] = {SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_2,
                                               SPV_ENV_VULKAN_1_3};
    return environments[device.vulkan_minor - 1];
}

spvtools::MessageConsumer append_to(std::string &messages) {
    return [&messages](spv_message_level_t, const char *, const spv_position_t &,
                       const char *message) { messages += message; };
}

/// Whether the linked SPIRV-Tools can parse the module's capabilities, which come first. If it is
/// older than one of them, it would refuse a module that is valid.
bool knows_capabilities(const spvtools::SpirvTools &tools, const std::vector<uint32_t> &spirv) {
    constexpr uint32_t capability =
        2 << spv::WordCountShift | static_cast<uint32_t>(spv::Op::OpCapability);
    size_t end = header_words;
    while (end + 1 < spirv.size() && spirv[end] == capability) {
        end += 2;
    }
    std::string text;
    return end == header_words || tools.Disassemble(spirv.data(), end, &text);
}

/// The module in the assembler's syntax for raw words, an instruction to a line.
std::string as_numbers(const std::vector<uint32_t> &spirv) {
    std::string text = "; This build's SPIRV-Tools is too old to name these instructions. A later\n"
                       "; spirv-as reads them, and its spirv-dis then does.\n";
    for (auto at = spirv.begin() + header_words; at != spirv.end();) {
        const auto end = at + (*at >> spv::WordCountShift);
        text += fmt::format("!{}\n", fmt::join(std::exchange(at, end), end, " !"));
    }
    return text;
}

void validate_known_parts(const std::vector<uint32_t> &spirv) {
    try {
        auditing::validate(auditing::Module(spirv.data(), spirv.size() * sizeof(uint32_t)));
    } catch (const AuditError &error) {
        internal_error("it made {}", error.what());
    }
}

void require_clean_audit(const std::vector<uint32_t> &spirv) {
    std::string findings;
    try {
        for (const Finding &finding : audit(spirv).findings) {
            findings += to_string(finding);
        }
    } catch (const AuditError &error) {
        user_error("LANEWISE_AUDIT is set, but a module can't be audited: {}.", error.what());
    }
    if (!findings.empty()) {
        internal_error("it made SPIR-V that the audit does not pass:\n{}", findings);
    }
}

}  // namespace

void validate_spirv(const std::vector<uint32_t> &spirv, const DeviceProfile &device) {
    std::string messages;
    spvtools::SpirvTools tools(environment_of(device));
    tools.SetMessageConsumer(append_to(messages));
    // Naming every id for a message that may never come takes a second parse of the module.
    spvtools::ValidatorOptions options;
    options.SetFriendlyNames(false);
    if (!knows_capabilities(tools, spirv)) {
        validate_known_parts(spirv);
    } else if (!tools.Validate(spirv.data(), spirv.size(), options)) {
        internal_error("it made invalid SPIR-V: {}", messages);
    }
    if (get_env_variable("LANEWISE_AUDIT") == "1") {
        require_clean_audit(spirv);
    }
}

std::string disassemble_spirv(const std::vector<uint32_t> &spirv) {
    std::string messages;
    spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_1);
    tools.SetMessageConsumer(append_to(messages));
    if (!knows_capabilities(tools, spirv)) {
        return as_numbers(spirv);
    }
    std::string text;
    if (!tools.Disassemble(spirv, &text)) {
        internal_error("it made unreadable SPIR-V: {}", messages);
    }
    return text;
}

}  // namespace lanewise
