// Multiplies two matrices on the GPU, and checks the result against the CPU's. The schedules are
// in schedules.cpp.
#include "schedules.h"

#include <halide_benchmark.h>
#include <lanewise/lanewise.h>

#include <charconv>
#include <cstring>
#include <iostream>
#include <map>

namespace {

using namespace Halide;

int whole_blocks(int size) {
    return (size + block_side - 1) / block_side * block_side;
}

/// Padded with zeros. Floats are small integers, whose sums are exact in any order.
Buffer<> random_matrix(Type type, int width, int height) {
    const Var x, y;
    const Expr random = type.is_float() ? random_int() % 16 : random_int();
    Func matrix;
    matrix(x, y) = cast(type, select(x < width && y < height, random, 0));
    Buffer<> buffer =
        matrix.realize({whole_blocks(width), whole_blocks(height)}, get_host_target());
    buffer.set_host_dirty();
    return buffer;
}

int parse_size(const char *text) {
    int size = 0;
    const char *end = text + std::strlen(text);
    if (std::from_chars(text, end, size).ptr != end || size < 1 || size > 16384) {
        throw std::invalid_argument(std::string(text) + " is not a size from 1 to 16384");
    }
    return size;
}

Type parse_type(const std::string &text) {
    const std::map<std::string, Type> types = {
        {"int8", Int(8)}, {"float16", Float(16)}, {"float32", Float(32)}};
    if (types.count(text) == 0) {
        throw std::invalid_argument(text + " is not int8, float16 or float32");
    }
    return types.at(text);
}

void run(int rows, int columns, int depth, Type type) {
    const Buffer<> left = random_matrix(type, depth, rows);
    const Buffer<> right =
        type.is_float() ? random_matrix(type, columns, depth) : random_matrix(type, depth, columns);
    const auto multiply = type.is_float() ? staged_product : dot_products;
    const std::vector<int> size = {whole_blocks(columns), whole_blocks(rows)};

    const Target target = lanewise::device_target();
    Func product = multiply(left, right, target);
    lanewise::Options options;
    options.on_kernel = [](const auto &kernel) { std::cout << lanewise::summary(kernel); };
    lanewise::enable(product, target, options);

    Buffer<> result = product.realize(size, target);
    const double seconds = Tools::benchmark(5, 1, [&] {
        product.realize(result, target);
        result.device_sync();
    });
    result.copy_to_host();
    std::cout << 1e3 * seconds << " ms, " << 2e-9 * rows * columns * depth / seconds << " GOP/s\n";

    const Target host = get_host_target();
    const Buffer<> expected = multiply(left, right, host).realize(size, host);
    if (std::memcmp(result.data(), expected.data(), result.size_in_bytes()) != 0) {
        throw std::runtime_error("the GPU and the CPU disagree");
    }
    std::cout << "The CPU computes the same values.\n";
}

}  // namespace

int main(int argc, char **argv) try {
    if (argc != 4 && argc != 5) {
        throw std::invalid_argument("usage: matmul ROWS COLUMNS DEPTH [int8|float16|float32]");
    }
    run(parse_size(argv[1]), parse_size(argv[2]), parse_size(argv[3]),
        parse_type(argc == 5 ? argv[4] : "int8"));
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what();
    return 1;
} catch (const std::exception &error) {
    std::cerr << "matmul: " << error.what() << "\n";
    return 1;
}
