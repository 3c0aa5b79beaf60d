// Runs the shaders that device.py sends it on the first Vulkan device.
//
// A request is six lists of words, each after its length: the module, the number of workgroups, the
// push constants, and the buffers at bindings 0 to 2. The answer is the first buffer.
#include <unistd.h>
#include <vulkan/vulkan.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

using Words = std::vector<uint32_t>;

constexpr uint32_t bindings = 3;
constexpr VkDeviceSize bytes_per_binding = 1 << 14;
constexpr uint32_t push_bytes = 32;
constexpr unsigned seconds_until_hung = 60;

void check(VkResult result) {
    if (result != VK_SUCCESS) {
        std::fprintf(stderr, "run_shader: a Vulkan call returned %d\n", result);
        std::_Exit(1);
    }
}

bool receive(Words &words) {
    uint32_t count = 0;
    if (std::fread(&count, sizeof count, 1, stdin) != 1) {
        return false;
    }
    words.resize(count);
    return std::fread(words.data(), sizeof count, count, stdin) == count;
}

class Runner {
public:
    Runner() {
        open_device();
        make_buffer();
        make_descriptors();
        const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                           VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, 0};
        VkCommandPool commands = nullptr;
        check(vkCreateCommandPool(device_, &pool, nullptr, &commands));
        const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              nullptr, commands, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                              1};
        check(vkAllocateCommandBuffers(device_, &one, &commands_));
    }

    char *memory(uint32_t binding) const { return mapped_ + binding * bytes_per_binding; }

    void run(const Words &spirv, uint32_t groups, const Words &push) {
        const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                            spirv.size() * 4, spirv.data()};
        VkComputePipelineCreateInfo info{};
        info.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO;
        info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
        info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
        info.stage.pName = "main";
        info.layout = layout_;
        check(vkCreateShaderModule(device_, &code, nullptr, &info.stage.module));
        VkPipeline pipeline = nullptr;
        check(vkCreateComputePipelines(device_, nullptr, 1, &info, nullptr, &pipeline));

        const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                             0, nullptr};
        check(vkBeginCommandBuffer(commands_, &begin));
        vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0,
                                nullptr);
        vkCmdPushConstants(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, push.size() * 4,
                           push.data());
        vkCmdDispatch(commands_, groups, 1, 1);
        const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                      VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
        vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                             VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0, nullptr);
        check(vkEndCommandBuffer(commands_));

        VkSubmitInfo submit{};
        submit.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
        submit.commandBufferCount = 1;
        submit.pCommandBuffers = &commands_;
        check(vkQueueSubmit(queue_, 1, &submit, nullptr));
        check(vkQueueWaitIdle(queue_));
        vkDestroyPipeline(device_, pipeline, nullptr);
        vkDestroyShaderModule(device_, info.stage.module, nullptr);
    }

private:
    void open_device() {
        VkApplicationInfo application{};
        application.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO;
        application.apiVersion = VK_API_VERSION_1_3;
        VkInstanceCreateInfo settings{};
        settings.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
        settings.pApplicationInfo = &application;
        VkInstance instance = nullptr;
        check(vkCreateInstance(&settings, nullptr, &instance));
        uint32_t count = 1;
        vkEnumeratePhysicalDevices(instance, &count, &physical_);
        check(count == 1 ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED);

        const float priority = 1;
        const VkDeviceQueueCreateInfo queue{
            VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
        VkDeviceCreateInfo info{};
        info.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
        info.queueCreateInfoCount = 1;
        info.pQueueCreateInfos = &queue;
        check(vkCreateDevice(physical_, &info, nullptr, &device_));
        vkGetDeviceQueue(device_, 0, 0, &queue_);
    }

    void make_buffer() {
        VkBufferCreateInfo info{};
        info.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO;
        info.size = bindings * bytes_per_binding;
        info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
        check(vkCreateBuffer(device_, &info, nullptr, &buffer_));
        VkMemoryRequirements needs;
        vkGetBufferMemoryRequirements(device_, buffer_, &needs);
        VkPhysicalDeviceMemoryProperties offered;
        vkGetPhysicalDeviceMemoryProperties(physical_, &offered);
        uint32_t type = 0;
        while ((needs.memoryTypeBits >> type & 1) == 0 ||
               (offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) ==
                   0) {
            type++;
        }
        const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                              needs.size, type};
        VkDeviceMemory memory = nullptr;
        check(vkAllocateMemory(device_, &allocation, nullptr, &memory));
        check(vkBindBufferMemory(device_, buffer_, memory, 0));
        check(
            vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void **>(&mapped_)));
    }

    void make_descriptors() {
        std::array<VkDescriptorSetLayoutBinding, bindings> slots{};
        std::array<VkDescriptorPoolSize, bindings> sizes{};
        for (uint32_t k = 0; k < bindings; k++) {
            const VkDescriptorType type =
                k == 2 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
            slots[k] = {k, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
            sizes[k] = {type, 1};
        }
        const VkDescriptorSetLayoutCreateInfo set_info{
            VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, bindings,
            slots.data()};
        VkDescriptorSetLayout set_layout = nullptr;
        check(vkCreateDescriptorSetLayout(device_, &set_info, nullptr, &set_layout));
        const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_bytes};
        const VkPipelineLayoutCreateInfo layout_info{
            VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &push};
        check(vkCreatePipelineLayout(device_, &layout_info, nullptr, &layout_));

        const VkDescriptorPoolCreateInfo pool_info{
            VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, bindings, sizes.data()};
        VkDescriptorPool pool = nullptr;
        check(vkCreateDescriptorPool(device_, &pool_info, nullptr, &pool));
        const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                              nullptr, pool, 1, &set_layout};
        check(vkAllocateDescriptorSets(device_, &one, &set_));
        for (uint32_t k = 0; k < bindings; k++) {
            const VkDescriptorBufferInfo range{buffer_, k * bytes_per_binding, bytes_per_binding};
            VkWriteDescriptorSet write{};
            write.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
            write.dstSet = set_;
            write.dstBinding = k;
            write.descriptorCount = 1;
            write.descriptorType = slots[k].descriptorType;
            write.pBufferInfo = &range;
            vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
        }
    }

    VkPhysicalDevice physical_ = nullptr;
    VkDevice device_ = nullptr;
    VkQueue queue_ = nullptr;
    VkBuffer buffer_ = nullptr;
    char *mapped_ = nullptr;
    VkPipelineLayout layout_ = nullptr;
    VkDescriptorSet set_ = nullptr;
    VkCommandBuffer commands_ = nullptr;
};

}  // namespace

int main() {
    // The validation layer prints to standard output, and the test has to see that.
    FILE *answers = fdopen(dup(STDOUT_FILENO), "wb");
    dup2(STDERR_FILENO, STDOUT_FILENO);

    Runner runner;
    Words spirv, groups, push;
    std::array<Words, bindings> buffers;
    while (receive(spirv) && receive(groups) && receive(push) && receive(buffers[0]) &&
           receive(buffers[1]) && receive(buffers[2])) {
        for (uint32_t k = 0; k < bindings; k++) {
            std::memcpy(runner.memory(k), buffers[k].data(), buffers[k].size() * 4);
        }
        alarm(seconds_until_hung);
        runner.run(spirv, groups.at(0), push);
        alarm(0);
        std::fwrite(runner.memory(0), 4, buffers[0].size(), answers);
        std::fflush(answers);
    }
    std::fflush(stdout);
    std::_Exit(0);
}
