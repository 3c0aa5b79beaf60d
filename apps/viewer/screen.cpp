#include "screen.h"

#include <lanewise/vulkan.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace viewer {
namespace {

constexpr VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;

void begin(VkCommandBuffer commands) {
    const auto info = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    check(vkBeginCommandBuffer(commands, &info), "begin commands");
}

void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
    auto barrier = blank<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
    barrier.srcAccessMask = barrier.dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT;
    barrier.oldLayout = from;
    barrier.newLayout = to;
    barrier.srcQueueFamilyIndex = barrier.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    barrier.image = image;
    barrier.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    vkCmdPipelineBarrier(commands, transfer, transfer, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

void wrap(Pixels &pixels, VkBuffer memory) {
    const lanewise_vulkan_range_t range{memory, 0, pixels.size_in_bytes()};
    check_lanewise(lanewise_vulkan_wrap_buffer(nullptr, pixels, &range));
}

}  // namespace

Screen::Screen(const Gpu &gpu, VkExtent2D window_size) : gpu_(gpu) {
    create_swapchain(window_size);
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                       gpu.queue_family};
    check(vkCreateCommandPool(gpu.device, &pool, nullptr, &pool_), "create a command pool");
    for (Frame &frame : frames_) {
        const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                   nullptr, pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                   1};
        check(vkAllocateCommandBuffers(gpu.device, &commands, &frame.capture), "allocate commands");
        check(vkAllocateCommandBuffers(gpu.device, &commands, &frame.display), "allocate commands");
        const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr,
                                      VK_FENCE_CREATE_SIGNALED_BIT};
        check(vkCreateFence(gpu.device, &fence, nullptr, &frame.displayed), "create a fence");
        frame.acquired = create_semaphore();
        frame.captured = create_semaphore();
        frame.finished = create_semaphore();
    }

    const int width = static_cast<int>(size_.width), height = static_cast<int>(size_.height);
    picture_on_host_ = draw_picture(width + 2, height + 2 + picture_period);
    upload_picture();

    // These two have a shape, but no memory on the host.
    input_ = Pixels(nullptr, 4 * (width + 2), height + 2);
    input_.set_min(-4, -1);
    output_ = Pixels(nullptr, 4 * width, height);
    camera_ = create_buffer(input_.size_in_bytes(), VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    filtered_ = create_buffer(output_.size_in_bytes(), VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    wrap(input_, camera_.handle);
    wrap(output_, filtered_.handle);
}

Screen::~Screen() {
    vkDeviceWaitIdle(gpu_.device);
    input_.device_free();  // which leaves the VkBuffer alone
    output_.device_free();
    for (const Buffer &buffer : all_buffers_) {
        vkDestroyBuffer(gpu_.device, buffer.handle, nullptr);
        vkFreeMemory(gpu_.device, buffer.memory, nullptr);
    }
    for (VkSemaphore semaphore : all_semaphores_) {
        vkDestroySemaphore(gpu_.device, semaphore, nullptr);
    }
    for (const Frame &frame : frames_) {
        vkDestroyFence(gpu_.device, frame.displayed, nullptr);
    }
    vkDestroyCommandPool(gpu_.device, pool_, nullptr);
    vkDestroySwapchainKHR(gpu_.device, swapchain_, nullptr);
}

void Screen::create_swapchain(VkExtent2D window_size) {
    VkSurfaceCapabilitiesKHR surface;
    check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu_.physical_device, gpu_.surface, &surface),
          "query the window");
    size_ = surface.currentExtent.width != UINT32_MAX ? surface.currentExtent : window_size;
    uint32_t count = 0;
    vkGetPhysicalDeviceSurfaceFormatsKHR(gpu_.physical_device, gpu_.surface, &count, nullptr);
    std::vector<VkSurfaceFormatKHR> formats(count);
    vkGetPhysicalDeviceSurfaceFormatsKHR(gpu_.physical_device, gpu_.surface, &count,
                                         formats.data());
    const auto format = std::find_if(formats.begin(), formats.end(), [](VkSurfaceFormatKHR offer) {
        return offer.format == VK_FORMAT_B8G8R8A8_UNORM || offer.format == VK_FORMAT_B8G8R8A8_SRGB;
    });
    if (format == formats.end() ||
        (surface.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT) == 0) {
        throw std::runtime_error("the window takes no copies of 8-bit BGRA pixels");
    }

    auto info = blank<VkSwapchainCreateInfoKHR>(VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR);
    info.surface = gpu_.surface;
    info.minImageCount = surface.minImageCount;
    info.imageFormat = format->format;
    info.imageColorSpace = format->colorSpace;
    info.imageExtent = size_;
    info.imageArrayLayers = 1;
    info.imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    info.preTransform = surface.currentTransform;
    info.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    info.presentMode = VK_PRESENT_MODE_FIFO_KHR;
    check(vkCreateSwapchainKHR(gpu_.device, &info, nullptr, &swapchain_), "create a swapchain");
    vkGetSwapchainImagesKHR(gpu_.device, swapchain_, &count, nullptr);
    images_.resize(count);
    vkGetSwapchainImagesKHR(gpu_.device, swapchain_, &count, images_.data());
    presentable_.resize(count);
    std::generate(presentable_.begin(), presentable_.end(), [&] { return create_semaphore(); });
}

Screen::Buffer Screen::create_buffer(size_t size, VkMemoryPropertyFlags properties) {
    auto info = blank<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = size;
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    Buffer &buffer = all_buffers_.emplace_back();
    check(vkCreateBuffer(gpu_.device, &info, nullptr, &buffer.handle), "create a buffer");
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu_.device, buffer.handle, &needs);
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu_.physical_device, &memory);
    uint32_t type = 0;  // Vulkan guarantees one for each of the properties that the viewer asks for
    while ((needs.memoryTypeBits >> type & 1) == 0 ||
           (memory.memoryTypes[type].propertyFlags & properties) != properties) {
        type++;
    }
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                          needs.size, type};
    check(vkAllocateMemory(gpu_.device, &allocation, nullptr, &buffer.memory), "allocate memory");
    check(vkBindBufferMemory(gpu_.device, buffer.handle, buffer.memory, 0), "bind memory");
    return buffer;
}

VkSemaphore Screen::create_semaphore() {
    const auto info = blank<VkSemaphoreCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO);
    check(vkCreateSemaphore(gpu_.device, &info, nullptr, &all_semaphores_.emplace_back()),
          "create a semaphore");
    return all_semaphores_.back();
}

void Screen::upload_picture() {
    const size_t size = picture_on_host_.size_in_bytes();
    picture_ = create_buffer(size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    const Buffer staging = create_buffer(size, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                                   VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    void *mapped = nullptr;
    check(vkMapMemory(gpu_.device, staging.memory, 0, size, 0, &mapped), "map memory");
    std::memcpy(mapped, picture_on_host_.data(), size);
    vkUnmapMemory(gpu_.device, staging.memory);

    VkCommandBuffer commands = frames_[0].capture;
    begin(commands);
    const VkBufferCopy all{0, 0, size};
    vkCmdCopyBuffer(commands, staging.handle, picture_.handle, 1, &all);
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT};
    vkCmdPipelineBarrier(commands, transfer, transfer, 0, 1, &barrier, 0, nullptr, 0, nullptr);
    submit(commands, {}, VK_NULL_HANDLE, VK_NULL_HANDLE);
    check(vkQueueWaitIdle(gpu_.queue), "upload the picture");
}

void Screen::submit(VkCommandBuffer commands, const std::vector<VkSemaphore> &waits,
                    VkSemaphore signal, VkFence fence) const {
    check(vkEndCommandBuffer(commands), "end commands");
    const std::vector<VkPipelineStageFlags> stages(waits.size(), transfer);
    const VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            nullptr,
                            static_cast<uint32_t>(waits.size()),
                            waits.data(),
                            stages.data(),
                            1,
                            &commands,
                            signal != VK_NULL_HANDLE ? 1U : 0U,
                            &signal};
    check(vkQueueSubmit(gpu_.queue, 1, &info, fence), "submit commands");
}

void Screen::capture(const Frame &frame, int scroll) {
    begin(frame.capture);
    const VkBufferCopy rows{static_cast<VkDeviceSize>(scroll) * input_.stride(1), 0,
                            input_.size_in_bytes()};
    vkCmdCopyBuffer(frame.capture, picture_.handle, camera_.handle, 1, &rows);
    submit(frame.capture, {}, frame.captured, VK_NULL_HANDLE);
}

void Screen::display(const Frame &frame, uint32_t image) {
    begin(frame.display);
    change_layout(frame.display, images_[image], VK_IMAGE_LAYOUT_UNDEFINED,
                  VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    VkBufferImageCopy all{};
    all.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    all.imageExtent = {size_.width, size_.height, 1};
    vkCmdCopyBufferToImage(frame.display, filtered_.handle, images_[image],
                           VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &all);
    change_layout(frame.display, images_[image], VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                  VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    check(vkResetFences(gpu_.device, 1, &frame.displayed), "reset a fence");
    submit(frame.display, {frame.acquired, frame.finished}, presentable_[image], frame.displayed);
}

bool Screen::show(int scroll, const Filter &filter) {
    // This keeps the host from running more than two frames ahead.
    const Frame &frame = frames_[frames_shown_++ % frames_.size()];
    check(vkWaitForFences(gpu_.device, 1, &frame.displayed, VK_TRUE, UINT64_MAX),
          "wait for an old frame");
    uint32_t image = 0;
    VkResult result = vkAcquireNextImageKHR(gpu_.device, swapchain_, UINT64_MAX, frame.acquired,
                                            VK_NULL_HANDLE, &image);
    if (result == VK_ERROR_OUT_OF_DATE_KHR) {
        return false;
    }
    check(result == VK_SUBOPTIMAL_KHR ? VK_SUCCESS : result, "acquire an image");

    capture(frame, scroll);
    check_lanewise(lanewise_vulkan_wait_semaphore(nullptr, frame.captured, 0));
    if (filter(input_, output_) != 0) {
        throw std::runtime_error("the pipeline failed");
    }
    check_lanewise(lanewise_vulkan_signal_semaphore(nullptr, frame.finished, 0));
    display(frame, image);

    const VkPresentInfoKHR present{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                   nullptr,
                                   1,
                                   &presentable_[image],
                                   1,
                                   &swapchain_,
                                   &image,
                                   nullptr};
    result = vkQueuePresentKHR(gpu_.queue, &present);
    if (result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR) {
        return false;
    }
    check(result, "present");
    return true;
}

Pixels Screen::compute_on_host(int scroll, const Filter &filter) const {
    Pixels input = picture_on_host_.translated({-4, -1 - scroll});
    Pixels output(output_.width(), output_.height());
    if (filter(input, output) != 0) {
        throw std::runtime_error("the pipeline failed on the CPU");
    }
    return output;
}

}  // namespace viewer
