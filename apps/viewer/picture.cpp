#include "picture.h"

#include <cmath>
#include <fstream>
#include <stdexcept>

namespace viewer {

Pixels draw_picture(int width, int height) {
    constexpr int cell = picture_period / 2;
    constexpr double turn = 6.283185307179586;
    Pixels pixels(4 * width, height);
    pixels.for_each_element([&](int byte, int y) {
        const int x = byte / 4, channel = byte % 4;
        const double radius = std::hypot(x % cell - cell / 2, y % cell - cell / 2);
        const double rings = radius < 0.47 * cell ? std::cos(radius * radius / 150) : 0;
        const double hue = std::sin(turn * (x / 900.0 + 1.0 * y / picture_period + channel / 3.0));
        pixels(byte, y) = channel == 3 ? 255 : static_cast<uint8_t>(128 + 30 * rings + 45 * hue);
    });
    return pixels;
}

void save_ppm(const Pixels &pixels, const std::string &path) {
    std::ofstream file(path, std::ios::binary);
    file << "P6\n" << pixels.width() / 4 << " " << pixels.height() << "\n255\n";
    for (int y = 0; y < pixels.height(); y++) {
        for (int byte = 0; byte < pixels.width(); byte += 4) {
            file << pixels(byte + 2, y) << pixels(byte + 1, y) << pixels(byte, y);
        }
    }
    if (!file.flush()) {
        throw std::runtime_error("can't write " + path);
    }
}

}  // namespace viewer
