// Stands in for all that needs Vulkan or SPIRV-Tools, in a build with LANEWISE_VULKAN=OFF.
#include "driver/backend.h"
#include "driver/jit.h"
#include "ir/errors.h"
#include "lanewise/devices.h"
#include "lanewise/repair.h"
#include "spirv/validate.h"

namespace lanewise {
namespace {

std::string needs_vulkan(const std::string &what) {
    return what + " needs Vulkan, and this Lanewise was built with LANEWISE_VULKAN=OFF. Build it "
                  "with LANEWISE_VULKAN=ON.";
}

}  // namespace

std::unique_ptr<Backend> make_vulkan_backend(const Target &target) {
    user_error("{}", needs_vulkan("the Target " + target.to_string()));
}

void export_runtime_to_jit() {}

std::string disassemble_spirv(const std::vector<uint32_t> & /*spirv*/) {
    user_error("{}", needs_vulkan("printing SPIR-V"));
}

const halide_device_interface_t *device_interface() {
    user_error("{}", needs_vulkan("device_interface()"));
}

std::vector<Device> devices() {
    user_error("{}", needs_vulkan("listing devices"));
}

Device selected_device() {
    user_error("{}", needs_vulkan("selecting a device"));
}

Target device_target() {
    return Target(selected_device().target);
}

AuditReport audit(const void * /*spirv*/, size_t /*bytes*/, const AuditOptions & /*options*/) {
    throw AuditError(needs_vulkan("the audit"));
}

AuditReport audit(const std::vector<uint32_t> & /*spirv*/, const AuditOptions & /*options*/) {
    throw AuditError(needs_vulkan("the audit"));
}

RepairReport repair(const void * /*spirv*/, size_t /*bytes*/, const AuditOptions & /*options*/) {
    throw AuditError(needs_vulkan("the repair"));
}

RepairReport repair(const std::vector<uint32_t> & /*spirv*/, const AuditOptions & /*options*/) {
    throw AuditError(needs_vulkan("the repair"));
}

RepairReport repair_file(const std::string & /*path*/, const AuditOptions & /*options*/) {
    throw AuditError(needs_vulkan("the repair"));
}

RepairReport repair_to_file(const std::string & /*input*/, const std::string & /*output*/,
                            const AuditOptions & /*options*/) {
    throw AuditError(needs_vulkan("the repair"));
}

AuditReport audit_file(const std::string & /*path*/, const AuditOptions & /*options*/) {
    throw AuditError(needs_vulkan("the audit"));
}

std::string to_string(const Finding & /*finding*/) {
    throw AuditError(needs_vulkan("the audit"));
}

}  // namespace lanewise
