// Shows a moving picture in a window, through a pipeline that runs on the window's own device.
#include <lanewise/vulkan.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <future>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include "enhance.h"
#include "enhance_on_cpu.h"
#include "screen.h"

namespace viewer {
namespace {

constexpr char usage[] = R"(Usage: viewer [CPU.ppm]

  Up, Down      sharpen, soften
  C, X          more contrast, less
  Left, Right   move the edge of the filtered part
  Space         pause
  Escape        quit, and write the last frame as the CPU computes it to CPU.ppm
)";

constexpr int least_size = 64;  // the schedule's tile is 64 by 8 pixels
constexpr double rows_a_second = 60;

struct Controls {
    int sharpness = 16;
    int contrast = 14;
    int divide = 320;
    bool is_paused = false;

    void press(int key) {
        const auto step = [&](int up, int down) { return key == up ? 1 : key == down ? -1 : 0; };
        sharpness = std::clamp(sharpness + 4 * step(GLFW_KEY_UP, GLFW_KEY_DOWN), -8, 64);
        contrast = std::clamp(contrast + step(GLFW_KEY_C, GLFW_KEY_X), 0, 32);
        divide = std::clamp(divide + 40 * step(GLFW_KEY_RIGHT, GLFW_KEY_LEFT), 0, 1 << 14);
        is_paused ^= key == GLFW_KEY_SPACE;
    }

    std::string describe() const {
        return "sharpness " + std::to_string(sharpness) + ", contrast " + std::to_string(contrast) +
               ", from column " + std::to_string(divide) + (is_paused ? ", paused" : "");
    }

    Filter applied_by(decltype(&enhance) pipeline) const {
        return [this, pipeline](Pixels &input, Pixels &output) {
            return pipeline(input, sharpness, contrast, divide, output);
        };
    }
};

void on_key(GLFWwindow *window, int key, int /*scancode*/, int action, int /*modifiers*/) {
    if (action == GLFW_RELEASE) {
        return;
    }
    static_cast<Controls *>(glfwGetWindowUserPointer(window))->press(key);
    if (key == GLFW_KEY_ESCAPE) {
        glfwSetWindowShouldClose(window, GLFW_TRUE);
    }
}

void run(GLFWwindow *window, const char *reference_path) {
    Controls controls;
    glfwSetWindowUserPointer(window, &controls);
    glfwSetKeyCallback(window, on_key);
    const Gpu gpu(window);

    // The driver compiles the kernels while this thread draws the picture.
    const auto compiling = std::async(std::launch::async, [] {
        return lanewise_vulkan_prepare([](void *) { return enhance(nullptr, 0, 0, 0, nullptr); },
                                       nullptr);
    });

    std::optional<Screen> screen;
    std::pair<int, int> screen_size;
    std::string title;
    double rows = 0, last_time = glfwGetTime();
    const auto scroll = [&] {
        return static_cast<int>(static_cast<int64_t>(rows) % picture_period);
    };
    for (; glfwWindowShouldClose(window) == GLFW_FALSE; glfwPollEvents()) {
        std::pair<int, int> size;
        glfwGetFramebufferSize(window, &size.first, &size.second);
        if (std::min(size.first, size.second) < least_size) {
            glfwWaitEvents();  // it is minimized
            continue;
        }
        if (!screen || std::exchange(screen_size, size) != size) {
            screen_size = size;
            screen.emplace(gpu, VkExtent2D{static_cast<uint32_t>(size.first),
                                           static_cast<uint32_t>(size.second)});
        }
        const double now = glfwGetTime();
        rows += controls.is_paused ? 0 : rows_a_second * (now - last_time);
        last_time = now;
        if (!screen->show(scroll(), controls.applied_by(enhance))) {
            screen_size = {};
        } else if (std::exchange(title, "Lanewise: " + controls.describe()) != title) {
            glfwSetWindowTitle(window, title.c_str());
        }
    }
    if (screen && reference_path != nullptr) {
        save_ppm(screen->compute_on_host(scroll(), controls.applied_by(enhance_on_cpu)),
                 reference_path);
    }
}

}  // namespace
}  // namespace viewer

int main(int argc, char **argv) {
    std::fputs(viewer::usage, stdout);
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        return 2;
    }
    glfwSetErrorCallback(
        [](int, const char *message) { std::fprintf(stderr, "viewer: %s\n", message); });
    if (glfwInit() == GLFW_FALSE) {
        return 1;
    }
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    GLFWwindow *window = glfwCreateWindow(960, 540, "Lanewise", nullptr, nullptr);
    int status = window != nullptr ? 0 : 1;
    try {
        if (window != nullptr) {
            glfwSetWindowSizeLimits(window, viewer::least_size, viewer::least_size, GLFW_DONT_CARE,
                                    GLFW_DONT_CARE);
            viewer::run(window, argv[1]);
        }
    } catch (const std::exception &error) {
        std::fprintf(stderr, "viewer: %s\n", error.what());
        status = 1;
    }
    glfwTerminate();
    return status;
}
