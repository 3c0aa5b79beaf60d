#include <lanewise/lanewise.h>

#include <iostream>

int main() {
    Halide::Var x, lane, thread;
    Halide::Func square;
    square(x) = x * x;
    square.split(x, x, lane, 16).vectorize(lane).gpu_tile(x, thread, 4);

    const Halide::Target target("host-vulkan");
    lanewise::enable(square, target);
    const Halide::Buffer<int> squares = square.realize({64}, target);
    std::cout << squares(17) << " " << squares(63) << "\n";
}
