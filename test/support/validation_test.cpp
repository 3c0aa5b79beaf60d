#include "support/validation.h"

#include <gmock/gmock.h>
#include <vulkan/vulkan.h>

namespace lanewise::test {
namespace {

template <typename Info>
Info make_info(VkStructureType type) {
    Info info{};
    info.sType = type;
    return info;
}

// Every other test relies on silence from the layer, so this one shows that it can speak.
TEST(Validation, ReportsTwoWritesWithoutABarrier) {
    const auto instance_info =
        make_info<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    VkInstance instance{};
    ASSERT_EQ(vkCreateInstance(&instance_info, nullptr, &instance), VK_SUCCESS);
    EXPECT_TRUE(validation_layer_ran());
    uint32_t count = 1;
    VkPhysicalDevice physical{};
    ASSERT_GE(vkEnumeratePhysicalDevices(instance, &count, &physical), VK_SUCCESS);

    const float priority = 1;
    auto queue_info =
        make_info<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue_info.queueCount = 1;
    queue_info.pQueuePriorities = &priority;
    auto device_info = make_info<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    device_info.queueCreateInfoCount = 1;
    device_info.pQueueCreateInfos = &queue_info;
    VkDevice device{};
    ASSERT_EQ(vkCreateDevice(physical, &device_info, nullptr, &device), VK_SUCCESS);

    auto buffer_info = make_info<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    buffer_info.size = 256;
    buffer_info.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkBuffer buffer{};
    ASSERT_EQ(vkCreateBuffer(device, &buffer_info, nullptr, &buffer), VK_SUCCESS);
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    auto memory_info = make_info<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    memory_info.allocationSize = needs.size;
    VkDeviceMemory memory{};
    ASSERT_EQ(vkAllocateMemory(device, &memory_info, nullptr, &memory), VK_SUCCESS);
    ASSERT_EQ(vkBindBufferMemory(device, buffer, memory, 0), VK_SUCCESS);

    const auto pool_info =
        make_info<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    VkCommandPool pool{};
    ASSERT_EQ(vkCreateCommandPool(device, &pool_info, nullptr, &pool), VK_SUCCESS);
    auto commands_info =
        make_info<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    commands_info.commandPool = pool;
    commands_info.commandBufferCount = 1;
    VkCommandBuffer commands{};
    ASSERT_EQ(vkAllocateCommandBuffers(device, &commands_info, &commands), VK_SUCCESS);
    const auto begin_info =
        make_info<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    ASSERT_EQ(vkBeginCommandBuffer(commands, &begin_info), VK_SUCCESS);

    vkCmdFillBuffer(commands, buffer, 0, buffer_info.size, 1);
    EXPECT_EQ(take_validation_messages(), "");
    vkCmdFillBuffer(commands, buffer, 0, buffer_info.size, 2);
    EXPECT_THAT(take_validation_messages(), testing::HasSubstr("SYNC-HAZARD"));

    vkDestroyCommandPool(device, pool, nullptr);
    vkDestroyBuffer(device, buffer, nullptr);
    vkFreeMemory(device, memory, nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
}

}  // namespace
}  // namespace lanewise::test
