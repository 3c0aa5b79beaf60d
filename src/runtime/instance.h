#pragma once

#include <vector>

#include "runtime/functions.h"

namespace lanewise::runtime {

/// A Vulkan instance: the runtime's own, or one that an application lends it.
class Instance {
public:
    /// Creates one. Rejects: a machine with no driver, saying what to install.
    explicit Instance(PFN_vkGetInstanceProcAddr loader);

    /// Borrows one. Rejects: a missing handle, and a version before 1.1.
    Instance(PFN_vkGetInstanceProcAddr loader, VkInstance handle, uint32_t api_version);

    Instance(const Instance &) = delete;
    Instance &operator=(const Instance &) = delete;
    ~Instance();

    /// The runtime may use Vulkan up to 1.<this>.
    uint32_t minor_version() const { return minor_version_; }

    std::vector<VkPhysicalDevice> physical_devices() const;

private:
    bool is_own_;
    uint32_t minor_version_;
    VkInstance handle_;

public:
    const InstanceFunctions vk;
};

/// The end of each message that says that there is no device.
constexpr char install_a_driver[] =
    ". Install your GPU's Vulkan driver, or a software one (Debian: mesa-vulkan-drivers)";

/// Like `check`, but says what to install if the result means that there is no driver or device.
void check_for_driver(const char *call, VkResult result);

/// Runs Vulkan's two-call idiom for a list, again if the list grows in between.
template <typename Item, typename Query>
std::vector<Item> enumerate(const char *call, const Query &query) {
    std::vector<Item> items;
    VkResult result = VK_INCOMPLETE;
    while (result == VK_INCOMPLETE) {
        uint32_t count = 0;
        check_for_driver(call, query(&count, nullptr));
        items.resize(count);
        result = count > 0 ? query(&count, items.data()) : VK_SUCCESS;
        items.resize(count);
    }
    check_for_driver(call, result);
    return items;
}

}  // namespace lanewise::runtime
