#include "brighten.h"

#include <HalideBuffer.h>
#include <lanewise/runtime.h>

#include <iostream>

int main() {
    Halide::Runtime::Buffer<uint8_t> input(64, 4);
    Halide::Runtime::Buffer<uint8_t> output(64, 4);
    input.fill([](int x, int y) { return static_cast<uint8_t>(4 * x + y); });
    if (brighten(input, 100, output) != 0 ||
        output.raw_buffer()->device_interface != lanewise_device_interface() ||
        output.copy_to_host() != 0) {
        return 1;
    }
    std::cout << +output(17, 2) << " " << +output(63, 3) << "\n";
}
