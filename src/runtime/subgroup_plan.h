// Fitting a variant that counts on full subgroups to a device.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "table/kernel_table.h"

namespace lanewise::runtime {

/// One multiplication of cooperative matrices that a device has.
struct MatrixShape {
    table::Component factors[2];
    table::Component sums;
    uint32_t rows, columns, depth;
};

/// What a device's subgroups offer.
struct Subgroups {
    uint32_t usual_size = 0;

    // The range that a pipeline may ask for. Both are zero if it can't ask.
    uint32_t least_size = 0;
    uint32_t most_size = 0;
    uint32_t most_in_a_block = 0;  // if it asks

    std::vector<MatrixShape> matrices;
};

struct SubgroupPlan {
    uint32_t size = 0;
    std::map<table::DeviceConstant, uint32_t> constants;
};

/// Chooses a size of at least `least_size` that divides a block's `threads`: the device's usual one
/// if that will do. For a `product`, it also chooses the shape of the matrices and each subgroup's
/// share, so that as many subgroups as possible have work, and each loads as few as possible.
///
/// Empty if nothing fits.
std::optional<SubgroupPlan> plan_subgroups(const Subgroups &device, uint32_t threads,
                                           uint32_t least_size, const table::Product &product);

}  // namespace lanewise::runtime
