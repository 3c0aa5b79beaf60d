// The viewer's own instance, device and queue, which it lends to Lanewise.
#pragma once

#include <vulkan/vulkan.h>

#include <GLFW/glfw3.h>

namespace viewer {

/// Throw a std::runtime_error for a result of Vulkan's, or of Lanewise's, that is not success.
void check(VkResult result, const char *what);
void check_lanewise(int result);

template <typename Structure>
Structure blank(VkStructureType tag) {
    Structure structure{};
    structure.sType = tag;
    return structure;
}

class Gpu {
public:
    explicit Gpu(GLFWwindow *window);
    Gpu(const Gpu &) = delete;
    Gpu &operator=(const Gpu &) = delete;
    ~Gpu();

    VkInstance instance = VK_NULL_HANDLE;
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    uint32_t queue_family = 0;
    VkDevice device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;

private:
    void create_instance();
    void choose_device();
    void create_and_lend_device();
};

}  // namespace viewer
