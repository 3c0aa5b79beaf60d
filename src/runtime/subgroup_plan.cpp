#include "runtime/subgroup_plan.h"

#include <tuple>

namespace lanewise::runtime {
namespace {

using table::DeviceConstant;

std::optional<uint32_t> choose_size(const Subgroups &device, uint32_t threads,
                                    uint32_t least_size) {
    const auto fits = [&](uint32_t size) {
        return size >= least_size && threads % size == 0 &&
               (device.most_size == 0 || (size >= device.least_size && size <= device.most_size &&
                                          threads / size <= device.most_in_a_block));
    };
    if (fits(device.usual_size)) {
        return device.usual_size;
    }
    for (uint32_t size = device.most_size; size > 0; size /= 2) {
        if (fits(size)) {
            return size;
        }
    }
    return std::nullopt;
}

bool fits(const MatrixShape &shape, const table::Product &product) {
    // Each line of a matrix has to start one of the 16-byte chunks that shared memory is made of.
    const auto has_whole_chunks = [&](int which, uint32_t side) {
        const uint32_t bytes = shape.factors[which] == table::Component::Float16 ? 2 : 1;
        return (product.runs_along_depth[which] != 0 ? shape.depth : side) * bytes % 16 == 0;
    };
    return shape.factors[0] == product.factors[0] && shape.factors[1] == product.factors[1] &&
           shape.sums == product.sums && product.band % shape.rows == 0 &&
           product.columns % shape.columns == 0 && product.depth % shape.depth == 0 &&
           shape.columns % 4 == 0 && has_whole_chunks(0, shape.rows) &&
           has_whole_chunks(1, shape.columns);
}

}  // namespace

std::optional<SubgroupPlan> plan_subgroups(const Subgroups &device, uint32_t threads,
                                           uint32_t least_size, const table::Product &product) {
    const std::optional<uint32_t> size = choose_size(device, threads, least_size);
    if (!size || product.rows == 0) {
        return size ? std::optional(SubgroupPlan{*size, {}}) : std::nullopt;
    }
    std::optional<SubgroupPlan> best;
    std::tuple<uint32_t, uint32_t, int64_t> best_merit;
    for (const MatrixShape &shape : device.matrices) {
        if (!fits(shape, product)) {
            continue;
        }
        const uint32_t rows = product.rows / shape.rows, columns = product.columns / shape.columns;
        for (uint32_t down = 1; down <= rows; down++) {
            for (uint32_t across = 1; across <= columns && rows % down == 0; across++) {
                const uint32_t busy = rows / down * (columns / across);
                const std::tuple merit(busy, shape.rows * shape.columns * shape.depth,
                                       -int64_t{down * shape.rows + across * shape.columns});
                if (columns % across == 0 && busy <= threads / *size &&
                    (!best || merit > best_merit)) {
                    best_merit = merit;
                    best = {*size,
                            {{DeviceConstant::MatrixRows, shape.rows},
                             {DeviceConstant::MatrixColumns, shape.columns},
                             {DeviceConstant::MatrixDepth, shape.depth},
                             {DeviceConstant::MatricesDown, down},
                             {DeviceConstant::MatricesAcross, across},
                             {DeviceConstant::MatricesInAll, down * across}}};
                }
            }
        }
    }
    return best;
}

}  // namespace lanewise::runtime
