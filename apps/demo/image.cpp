#include "image.h"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <stdexcept>

namespace {

// Keeps the padded picture under 128 MiB, which every Vulkan device can bind.
constexpr int max_side = 6400;

[[noreturn]] void fail(const char *verb, const std::string &path, const std::string &reason) {
    throw std::runtime_error(std::string("can't ") + verb + " " + path + ": " + reason);
}

}  // namespace

Image read_image(const std::string &path) {
    std::ifstream file(path);
    file.peek();
    if (!file) {
        fail("read", path, std::strerror(errno));
    }
    int width = 0;
    int height = 0;
    int stored_channels = 0;
    if (!stbi_info(path.c_str(), &width, &height, &stored_channels)) {
        fail("read", path, "it is not a PNG or JPEG image");
    }
    if (width > max_side || height > max_side) {
        fail("read", path, "a side is longer than " + std::to_string(max_side) + " pixels");
    }
    const int channels = stored_channels % 2 == 0 ? STBI_rgb_alpha : STBI_rgb;
    const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
        stbi_load(path.c_str(), &width, &height, &stored_channels, channels), stbi_image_free);
    if (!pixels) {
        fail("read", path, "the image is damaged or cut short");
    }
    return Image(pixels.get(), channels, width, height).copy();
}

void write_png(const Image &image, const std::string &path) {
    std::ofstream file(path, std::ios::binary);
    const auto append = [](void *stream, void *bytes, int count) {
        static_cast<std::ofstream *>(stream)->write(static_cast<const char *>(bytes), count);
    };
    if (!file ||
        !stbi_write_png_to_func(append, &file, image.dim(1).extent(), image.dim(2).extent(),
                                image.dim(0).extent(), image.data(), image.dim(2).stride()) ||
        !file.flush()) {
        fail("write", path, std::strerror(errno));
    }
}
