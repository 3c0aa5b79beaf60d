// The int8 matrix product of a quantized neural network's layer, with vector reductions. It runs
// on the GPU and checks the result against the CPU's.
#include <halide_benchmark.h>
#include <lanewise/lanewise.h>

#include <charconv>
#include <cstring>
#include <iostream>
#include <random>

namespace {

using namespace Halide;

constexpr int tile = 4;    // A thread computes tile x tile results,
constexpr int lanes = 16;  // from this many terms of each at a time.

/// The dot product of each row of `inputs` with each row of `weights`.
Func multiply(const Buffer<int8_t> &inputs, const Buffer<int8_t> &weights, const Target &target) {
    const Var x("x"), y("y"), xi, yi, thread_x, thread_y;
    const RDom k(0, inputs.width());
    Func dot("dot"), product("product");
    dot(x, y) += cast<int32_t>(inputs(k, y)) * weights(k, x);
    product(x, y) = dot(x, y);
    if (!target.has_gpu_feature()) {
        return product.parallel(y);
    }

    const RVar step, term;
    product.tile(x, y, xi, yi, tile, tile, TailStrategy::RoundUp)
        .vectorize(xi)
        .unroll(yi)
        .gpu_tile(x, y, thread_x, thread_y, 8, 8, TailStrategy::GuardWithIf);
    dot.compute_at(product, thread_x).store_in(MemoryType::Register).unroll(x).unroll(y);

    // Vectorizing an RVar makes a VectorReduce. Halide asks for atomic(), which Lanewise drops here
    // because no other thread can reach these sums.
    dot.update()
        .split(k, step, term, lanes)
        .reorder(term, x, y, step)
        .atomic()
        .vectorize(term)
        .unroll(x)
        .unroll(y);
    return product;
}

int round_up(int size, int multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

/// Padded with zeros to whole vectors and tiles.
Buffer<int8_t> random_matrix(int rows, int depth, std::minstd_rand &random) {
    Buffer<int8_t> matrix(round_up(depth, lanes), round_up(rows, tile));
    matrix.fill([&](int k, int row) {
        return static_cast<int8_t>(k < depth && row < rows ? random() >> 8 : 0);
    });
    return matrix;
}

int parse_size(const char *text) {
    int size = 0;
    const char *end = text + std::strlen(text);
    if (std::from_chars(text, end, size).ptr != end || size < 1 || size > 16384) {
        throw std::invalid_argument(std::string(text) + " is not a size from 1 to 16384");
    }
    return size;
}

void run(int rows, int columns, int depth) {
    std::minstd_rand random;
    const Buffer<int8_t> inputs = random_matrix(rows, depth, random);
    const Buffer<int8_t> weights = random_matrix(columns, depth, random);

    const Target target = lanewise::device_target();
    Func product = multiply(inputs, weights, target);
    lanewise::Options options;
    options.on_kernel = [](const auto &kernel) { std::cout << lanewise::summary(kernel); };
    lanewise::enable(product, target, options);

    Buffer<int32_t> result = product.realize({weights.height(), inputs.height()}, target);
    const double seconds = Tools::benchmark(5, 1, [&] {
        product.realize(result, target);
        result.device_sync();
    });
    result.copy_to_host();
    std::cout << 1e3 * seconds << " ms, " << 2e-9 * rows * columns * depth / seconds << " GOP/s\n";

    const Target host = get_host_target();
    const Buffer<int32_t> expected =
        multiply(inputs, weights, host).realize({result.width(), result.height()}, host);
    if (!std::equal(result.begin(), result.end(), expected.begin())) {
        throw std::runtime_error("the GPU and the CPU disagree");
    }
    std::cout << "The CPU computes the same values.\n";
}

}  // namespace

int main(int argc, char **argv) try {
    if (argc != 4) {
        throw std::invalid_argument("usage: matmul ROWS COLUMNS DEPTH");
    }
    run(parse_size(argv[1]), parse_size(argv[2]), parse_size(argv[3]));
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what();
    return 1;
} catch (const std::exception &error) {
    std::cerr << "matmul: " << error.what() << "\n";
    return 1;
}
