#include "widen/choose_width.h"

#include "device/lane_limits.h"
#include "memory/addresses.h"
#include "widen/vectorize_threads.h"

#include <algorithm>

namespace lanewise {
namespace {

using Kind = WidenedAccess::Kind;

constexpr int most_private_words = 32;
/// With more, Mali spills.
constexpr int most_function_lanes = 8;
constexpr int most_operations = 1600;
/// Beyond this many operations for each access, memory is not what a kernel waits for.
constexpr double most_work_per_access = 40;

/// A GPU's cache serves a subgroup one line a cycle, which is four bytes for each thread.
constexpr double bytes_per_cycle = 4;
/// Starting a subgroup takes about this long, so a kernel with fewer accesses has cycles to spare.
constexpr double cycles_to_start = 20;

/// The cycles of the cache that `access` takes, for as many original threads as a subgroup has.
double cache_cycles(const WidenedAccess &access, int width) {
    constexpr double scattered = 8;
    const double lines = access.step_bytes / bytes_per_cycle;
    switch (access.kind) {
    case Kind::Uniform:
        return 1.0 / width;
    case Kind::Strided:
        return scattered;
    case Kind::LookUp:
        return 1;
    case Kind::Gather:
        // Each lane is an access of its own, which spans the lines of all the neighbours.
        return std::max(1.0, lines * width);
    case Kind::Dense:
        break;
    }
    // So is each aligned piece.
    const double piece = std::max<double>(access.known_bytes, bytes_per_cycle);
    const double pieces = width == 1 ? 1 : std::max(1.0, access.step_bytes * width / piece);
    return std::max(1.0 / width, lines) * std::min<double>(pieces, widest_access / piece);
}

/// Why widening by `width` would not pay, or empty.
std::string drawback_at(int width, const VectorizedThreads &trial) {
    double accesses = 0, before = 0, after = 0;
    bool has_dense_store = false;
    for (const WidenedAccess &access : trial.accesses) {
        accesses += access.kind == Kind::Uniform ? 0 : access.weight;
        before += access.weight * cache_cycles(access, 1);
        after += access.weight * cache_cycles(access, width);
        has_dense_store |= access.is_store && !access.is_shared && access.kind == Kind::Dense;
    }
    if (!has_dense_store) {
        return "its threads don't store side by side";
    }
    if (after > std::max(before, cycles_to_start)) {
        return "too many of its accesses would be gathers, or of unknown alignment";
    }
    return trial.work > most_work_per_access * accesses ? "it is bound by its arithmetic" : "";
}

/// Why `width` is too much, or empty.
std::string excess_at(int width, const VectorizedThreads &trial, const ThreadGrid &grid) {
    if (grid.threads() % width != 0 && !grid.memory().has_barriers) {
        return "its threads in x are an odd number";
    }
    if (trial.private_words * width > most_private_words ||
        trial.function_lanes * width > most_function_lanes) {
        return "its threads would need too many registers";
    }
    if (trial.operations * width > most_operations) {
        return "its code would be too long";
    }
    const int blocks = grid.blocks_at(width);
    if (blocks < 2) {
        return "it has too few threads in x";
    }
    // A launch that turns out to need more than this keeps its threads.
    constexpr double usual_shared_bytes = 4096;
    return as_const_float(grid.shared_bytes()).value_or(usual_shared_bytes) * blocks >
                   most_widened_shared_bytes
               ? "it would need too much shared memory"
               : "";
}

}  // namespace

Widening choose_width(const Stmt &body, const ThreadGrid &grid, const DeviceProfile &device,
                      const Scope<ModulusRemainder> &alignments) {
    const auto attempt = [&](int width) {
        const Expr unknown = Variable::make(Int(32), "unknown");
        return vectorize_threads(body, grid, {width, unknown * width, unknown}, alignments);
    };
    const std::vector<int> vectors = vector_widths(body);
    const int own_lanes = vectors.empty() ? 1 : vectors.front();
    int width = device.most_widening;
    while (width > 2 && (width > grid.threads() || width * own_lanes > widest_access * 2)) {
        width /= 2;
    }
    VectorizedThreads trial = attempt(width);
    int widest_bytes = 1;
    for (const WidenedAccess &access : trial.accesses) {
        widest_bytes = std::max(widest_bytes, access.kind == Kind::Dense ? access.bytes : 1);
    }
    if (!trial.obstacle.empty()) {
        return {1, trial.obstacle};
    }
    if (widest_bytes * 2 > widest_access || own_lanes > 4) {
        return {1, "its vectors are wide already"};
    }

    const int tried = width;
    while (width * widest_bytes > widest_access) {
        width /= 2;
    }
    std::string obstacle;
    for (; width > 1; width /= 2) {
        obstacle = excess_at(width, trial, grid);
        if (obstacle.empty()) {
            // A pattern that repeats within more threads may be a gather within fewer.
            trial = width == tried ? trial : attempt(width);
            obstacle = trial.obstacle.empty() && device.weighs_widening ? drawback_at(width, trial)
                                                                        : trial.obstacle;
        }
        if (obstacle.empty()) {
            break;
        }
    }
    return {width, obstacle};
}

}  // namespace lanewise
