// All that depends on the window's size. A frame is three steps on the GPU, and the host waits for
// none of them:
//
//     the viewer copies part of the picture to `camera`   -- semaphore `captured` -->
//     a pipeline filters `camera` into `filtered`         -- semaphore `finished` -->
//     the viewer copies `filtered` to the swapchain, and presents it
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "gpu.h"
#include "picture.h"

namespace viewer {

/// Calls a pipeline with an input that has a margin of one pixel, and an output.
using Filter = std::function<int(Pixels &input, Pixels &output)>;

class Screen {
public:
    Screen(const Gpu &gpu, VkExtent2D window_size);
    Screen(const Screen &) = delete;
    Screen &operator=(const Screen &) = delete;
    ~Screen();

    /// Shows the picture from row `scroll` on. Returns false if a new Screen is needed.
    bool show(int scroll, const Filter &filter);

    /// What `show` would show, computed in host memory.
    Pixels compute_on_host(int scroll, const Filter &filter) const;

private:
    struct Buffer {
        VkBuffer handle;
        VkDeviceMemory memory;
    };

    /// What one of the frames in flight needs for itself.
    struct Frame {
        VkCommandBuffer capture, display;
        VkSemaphore acquired, captured, finished;
        VkFence displayed;
    };

    void create_swapchain(VkExtent2D window_size);
    Buffer create_buffer(size_t size, VkMemoryPropertyFlags properties);
    VkSemaphore create_semaphore();
    void upload_picture();
    void capture(const Frame &frame, int scroll);
    void display(const Frame &frame, uint32_t image);
    void submit(VkCommandBuffer commands, const std::vector<VkSemaphore> &waits, VkSemaphore signal,
                VkFence fence) const;

    const Gpu &gpu_;
    VkExtent2D size_{};
    VkSwapchainKHR swapchain_ = VK_NULL_HANDLE;
    std::vector<VkImage> images_;
    std::vector<VkSemaphore> presentable_;  // for each image
    VkCommandPool pool_ = VK_NULL_HANDLE;
    std::array<Frame, 2> frames_{};
    size_t frames_shown_ = 0;

    Pixels picture_on_host_;
    Buffer picture_{}, camera_{}, filtered_{};
    Pixels input_, output_;  // Halide's views of those last two

    std::vector<Buffer> all_buffers_;
    std::vector<VkSemaphore> all_semaphores_;
};

}  // namespace viewer
