#include "schedules.h"

using namespace Halide;

Func dot_products(const Buffer<> &inputs, const Buffer<> &weights, const Target &target) {
    const Var x("x"), y("y"), column, row, thread_x, thread_y;
    const RDom k(0, inputs.width());
    Func dot("dot"), product("product");
    dot(x, y) += cast<int32_t>(inputs(k, y)) * weights(k, x);
    product(x, y) = dot(x, y);
    if (!target.has_gpu_feature()) {
        return product.parallel(y);
    }

    // A thread computes 8 x 8 results, from 16 terms of each at a time.
    const RVar step, term;
    product.tile(x, y, column, row, 8, 8, TailStrategy::RoundUp)
        .vectorize(column)
        .unroll(row)
        .gpu_tile(x, y, thread_x, thread_y, 16, 16, TailStrategy::RoundUp);
    dot.compute_at(product, thread_x).store_in(MemoryType::Register).unroll(x).unroll(y);

    // Vectorizing an RVar makes a VectorReduce. Halide asks for atomic(), which Lanewise drops here
    // because no other thread can reach these sums.
    dot.update()
        .split(k, step, term, 16)
        .reorder(term, x, y, step)
        .atomic()
        .vectorize(term)
        .unroll(x)
        .unroll(y);
    return product;
}

Func staged_product(const Buffer<> &left, const Buffer<> &right, const Target &target) {
    const Var x("x"), y("y"), block_x, block_y, thread_x, thread_y, half, column, row, chunk;
    const RDom k(0, left.width());
    Func left_tile("left_tile"), right_tile("right_tile"), sums("sums"), product("product");
    left_tile(x, y) = left(x, y);
    right_tile(x, y) = right(x, y);
    sums(x, y) += cast<float>(left_tile(k, y)) * cast<float>(right_tile(x, k));
    product(x, y) = sums(x, y);
    if (!target.has_gpu_feature()) {
        sums.compute_at(product, x).update().reorder(x, y, k).vectorize(x, 16);
        return product.tile(x, y, column, row, 64, 8).parallel(y);
    }

    // The sums belong to the block, but each thread touches 8 x 8, so it is given only those. Its
    // columns are two runs of four, which puts neighbouring threads on neighbouring banks.
    product.tile(x, y, block_x, block_y, x, y, block_side, block_side, TailStrategy::RoundUp)
        .gpu_blocks(block_x, block_y);
    sums.compute_at(product, block_x).store_in(MemoryType::Register);
    for (Stage stage : {Stage(product), Stage(sums), sums.update()}) {
        stage.split(x, half, x, block_side / 2)
            .tile(x, y, thread_x, thread_y, column, row, 4, 8)
            .reorder(column, half, row, thread_x, thread_y)
            .vectorize(column)
            .unroll(half)
            .unroll(row)
            .gpu_threads(thread_x, thread_y);
    }

    // For each 16 terms, all threads copy a tile of both factors, four values at a time.
    const RVar step, term;
    sums.update()
        .split(k, step, term, 16)
        .reorder(column, half, row, term, thread_x, thread_y, step)
        .unroll(term);
    for (Func tile : {left_tile, right_tile}) {
        tile.compute_at(sums, step)
            .store_in(MemoryType::GPUShared)
            .split(x, x, column, 4)
            .fuse(x, y, chunk)
            .split(chunk, chunk, thread_y, 16 * 16)
            .split(thread_y, thread_y, thread_x, 16)
            .reorder(column, chunk, thread_x, thread_y)
            .vectorize(column)
            .unroll(chunk)
            .gpu_threads(thread_x, thread_y);
    }
    return product;
}
