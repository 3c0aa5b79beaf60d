#include "cooperation/workloads.h"

namespace lanewise::bench {
namespace {

using namespace Halide;
using Inputs = std::vector<ImageParam>;

constexpr int warp = 32;
constexpr int channels = 64;
constexpr int bins = 16;

Expr width_of(const ImageParam &image) {
    return image.parameter().extent_constraint(0);
}

Expr height_of(const ImageParam &image) {
    return image.parameter().extent_constraint(1);
}

/// A 3 x 3 convolution. Each lane has one output channel, and loads one input channel for all.
Func convolution(const Inputs &inputs, bool on_gpu) {
    const ImageParam &image = inputs[0], &weights = inputs[1];
    const Var c("c"), x("x"), y("y"), lane, column, row;
    const RDom tap(0, channels, 0, 3, 0, 3);
    Func pixels("pixels"), sums("sums"), output("convolution");
    pixels(c, x, y) = image(c, x, y);
    sums(c, x, y) += weights(c, tap.x, tap.y, tap.z) * pixels(tap.x, x + tap.y, y + tap.z);
    output(c, x, y) = sums(c, x, y);
    if (!on_gpu) {
        return output.parallel(y).vectorize(c, 16);
    }
    const RVar group, channel;
    output.split(c, c, lane, warp).tile(x, y, column, row, 4, 4);
    output.reorder(column, row, lane, c, x, y).unroll(column).unroll(row);
    output.gpu_lanes(lane).gpu_blocks(c, x, y);
    sums.compute_at(output, c).store_in(MemoryType::Register);
    sums.reorder(x, y, c).unroll(x).unroll(y).gpu_lanes(c);
    sums.update().split(tap.x, group, channel, warp).reorder(x, y, channel, c, group, tap.y, tap.z);
    sums.update().unroll(x).unroll(y).gpu_lanes(c);
    pixels.compute_at(sums, group).store_in(MemoryType::Register);
    pixels.reorder(x, y, c).unroll(x).unroll(y).gpu_lanes(c);
    return output;
}

/// Running sums down the columns, as in a recursive filter. Each lane has one column.
Func scan(const Inputs &inputs, bool on_gpu) {
    const ImageParam &image = inputs[0];
    const Var x("x"), y("y"), lane;
    const RDom down(1, height_of(image) - 1);
    Func sums("scan");
    sums(x, y) = undef<float>();
    sums(x, 0) = image(x, 0);
    sums(x, down) = sums(x, down - 1) + image(x, down);
    if (on_gpu) {
        sums.update(0).split(x, x, lane, warp).gpu_lanes(lane).gpu_blocks(x);
        sums.update(1).split(x, x, lane, warp).reorder(down, lane, x).gpu_lanes(lane).gpu_blocks(x);
    }
    return sums;
}

/// The lanes count each row's values in shared memory.
Func histograms(const Inputs &inputs, bool on_gpu) {
    const ImageParam &image = inputs[0];
    const Var bin("bin"), y("y"), lane;
    const RDom across(0, width_of(image));
    Func counts("counts"), output("histograms");
    counts(bin, y) = 0;
    counts(cast<int>(image(across, y)), y) += 1;
    output(bin, y) = counts(bin, y);
    if (!on_gpu) {
        counts.compute_at(output.parallel(y), y);
        return output;
    }
    const RVar step, pixel;
    output.split(bin, bin, lane, warp).gpu_lanes(lane).gpu_blocks(y);
    counts.compute_at(output, y).store_in(MemoryType::GPUShared);
    counts.split(bin, bin, lane, warp).gpu_lanes(lane);
    counts.update().atomic().split(across, step, pixel, warp).gpu_lanes(pixel);
    return output;
}

/// Adds each pixel to one of a few bins of its row, as in a bilateral grid.
Func splat(const Inputs &inputs, bool on_gpu) {
    const ImageParam &image = inputs[0];
    const Var bin("bin"), y("y"), row;
    const RDom across(0, width_of(image));
    Func grid("splat");
    grid(bin, y) = 0.0F;
    grid(clamp(cast<int>(image(across, y)), 0, bins - 1), y) += image(across, y);
    if (on_gpu) {
        const RVar step, pixel;
        grid.gpu_tile(y, row, 64);
        grid.update().atomic().split(across, step, pixel, 128).reorder(step, pixel, y);
        grid.update().gpu_threads(pixel).gpu_blocks(y);
    }
    return grid;
}

/// All threads of a block add to one element.
Func atomic_row_sum(const Inputs &inputs, bool on_gpu) {
    const ImageParam &image = inputs[0];
    const Var y("y"), row;
    const RDom across(0, width_of(image));
    Func total("atomic_row_sum");
    total(y) += image(across, y);
    if (on_gpu) {
        const RVar step, pixel;
        total.gpu_tile(y, row, 64);
        total.update().atomic().split(across, step, pixel, 128).reorder(step, pixel, y);
        total.update().gpu_threads(pixel).gpu_blocks(y);
    }
    return total;
}

/// A block has a row. Each thread reduces a part of it, and one thread reduces the parts.
Func softmax(const Inputs &inputs, bool on_gpu) {
    constexpr int threads = 256;
    const ImageParam &image = inputs[0];
    const Var x("x"), y("y"), thread;
    const RDom step(0, width_of(image) / threads), part(0, threads);
    Func peaks("peaks"), peak("peak"), totals("totals"), total("total"), output("softmax");
    peaks(x, y) = maximum(image(x + threads * step, y));
    peak(x, y) = maximum(peaks(part, y));
    totals(x, y) = sum(exp(image(x + threads * step, y) - peak(0, y)));
    total(x, y) = sum(totals(part, y));
    output(x, y) = exp(image(x, y) - peak(0, y)) / total(0, y);
    if (on_gpu) {
        output.split(x, x, thread, threads).reorder(x, thread, y).gpu_threads(thread).gpu_blocks(y);
    } else {
        output.parallel(y);
    }
    for (Func stage : {peaks, peak, totals, total}) {
        stage.compute_at(output, y);
        if (on_gpu) {
            stage.gpu_threads(x);
        }
    }
    return output;
}

/// A matrix product with 32-bit sums, whose Funcs a schedule can reach.
struct Product {
    explicit Product(const Inputs &inputs) : term(0, width_of(inputs[0])) {
        const Type wide = inputs[0].type().with_bits(32);
        left(x, y) = inputs[0](x, y);
        right(x, y) = inputs[1](x, y);
        sums(x, y) += cast(wide, left(term, y)) * cast(wide, right(x, term));
        output(x, y) = sums(x, y);
    }

    Func on_cpu() {
        output.tile(x, y, column, row, 64, 8).parallel(y);
        sums.compute_at(output, x).update().reorder(x, y, term).vectorize(x, 16);
        return output;
    }

    const Var x{"x"}, y{"y"}, column, row, thread_x, thread_y;
    const RDom term;
    const RVar step, term_of_step;
    Func left{"left"}, right{"right"}, sums{"sums"}, output{"product"};
};

/// Each thread keeps 8 x 8 sums, and reads the factors from device memory.
Func direct_product(const Inputs &inputs, bool on_gpu) {
    Product p(inputs);
    if (!on_gpu) {
        return p.on_cpu();
    }
    p.output.tile(p.x, p.y, p.column, p.row, 8, 8).vectorize(p.column).unroll(p.row);
    p.output.gpu_tile(p.x, p.y, p.thread_x, p.thread_y, 16, 8);
    p.sums.compute_at(p.output, p.thread_x).vectorize(p.x).unroll(p.y);
    p.sums.update().split(p.term, p.step, p.term_of_step, 4);
    p.sums.update().reorder(p.x, p.y, p.term_of_step, p.step);
    p.sums.update().vectorize(p.x).unroll(p.y).unroll(p.term_of_step);
    return p.output;
}

/// A block keeps 128 x 128 sums in its threads' registers, and the factors go through shared
/// memory. A thread's 8 columns are two runs of 4, so that neighbours read neighbouring banks.
Func staged_product(const Inputs &inputs, bool on_gpu) {
    Product p(inputs);
    if (!on_gpu) {
        return p.on_cpu();
    }
    const Var block_x, block_y, half, chunk;
    p.output.tile(p.x, p.y, block_x, block_y, p.x, p.y, 128, 128).gpu_blocks(block_x, block_y);
    p.sums.compute_at(p.output, block_x).store_in(MemoryType::Register);
    for (Stage stage : {Stage(p.output), Stage(p.sums), p.sums.update()}) {
        stage.split(p.x, half, p.x, 64)
            .tile(p.x, p.y, p.thread_x, p.thread_y, p.column, p.row, 4, 8);
        stage.reorder(p.column, half, p.row, p.thread_x, p.thread_y);
        stage.vectorize(p.column).unroll(half).unroll(p.row).gpu_threads(p.thread_x, p.thread_y);
    }
    p.sums.update().split(p.term, p.step, p.term_of_step, 16).unroll(p.term_of_step);
    p.sums.update().reorder(p.column, half, p.row, p.term_of_step, p.thread_x, p.thread_y, p.step);
    for (Func factor : {p.left, p.right}) {
        factor.compute_at(p.sums, p.step).store_in(MemoryType::GPUShared);
        factor.split(p.x, p.x, p.column, 4).fuse(p.x, p.y, chunk);
        factor.split(chunk, chunk, p.thread_y, 256).split(p.thread_y, p.thread_y, p.thread_x, 16);
        factor.reorder(p.column, chunk, p.thread_x, p.thread_y).vectorize(p.column).unroll(chunk);
        factor.gpu_threads(p.thread_x, p.thread_y);
    }
    return p.output;
}

}  // namespace

std::vector<Cooperation> cooperations(bool is_small) {
    const Type real = Float(32);
    const int side = is_small ? 256 : 4096;
    const int rows = is_small ? 64 : 16384;
    const int picture = is_small ? 16 : 256;
    const Shape table{real, {side, rows}};
    std::vector<Cooperation> all = {
        {"convolution/float32",
         {{real, {channels, picture + 2, picture + 2}}, {real, {channels, channels, 3, 3}}},
         {channels, picture, picture},
         convolution},
        {"scan/float32", {{real, {side, side}}}, {side, side}, scan},
        {"histograms/uint8", {{UInt(8), {side, rows}}}, {256, rows}, histograms},
        {"splat/float32", {table}, {bins, rows}, splat},
        {"atomic_row_sum/float32", {table}, {rows}, atomic_row_sum},
        {"softmax/float32", {table}, table.extents, softmax, 1e-4},
    };
    for (const Type &type : {real, Float(16), Int(8)}) {
        const Shape matrix{type, {side, side}};
        const std::string name = (type.is_float() ? "float" : "int") + std::to_string(type.bits());
        all.push_back({"direct_product/" + name, {matrix, matrix}, matrix.extents, direct_product});
        all.push_back(
            {"staged_product/" + name, {matrix, matrix}, matrix.extents, staged_product, 0, false});
    }
    return all;
}

}  // namespace lanewise::bench
