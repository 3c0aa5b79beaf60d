#include "lanewise/devices.h"

#include "ir/errors.h"
#include "lanewise/lanewise.h"
#include "runtime/runtime.h"
#include "runtime/target_string.h"

namespace lanewise {
namespace {

Device describe(const runtime::DeviceInfo &info) {
    return {info.name, runtime::target_string(info)};
}

template <typename Query>
auto ask_runtime(const Query &query) {
    try {
        return query();
    } catch (const std::exception &error) {
        user_error("{}", error.what());
    }
}

}  // namespace

std::vector<Device> devices() {
    std::vector<Device> result;
    for (const runtime::DeviceInfo &info : ask_runtime(runtime::list_devices)) {
        result.push_back(describe(info));
    }
    return result;
}

Device selected_device() {
    return describe(ask_runtime([] { return runtime::selected_device(); }));
}

Target device_target() {
    return Target(selected_device().target);
}

}  // namespace lanewise
