#include "lanes/register_tiles.h"

#include "ir/effects.h"
#include "ir/index_tracker.h"
#include "ir/kernel.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/unique_names.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr size_t most_periods_tried = 64;

/// Of every `period` elements, only the first `used` are ever touched.
struct Gaps {
    int64_t period, used;

    LinearForm close(const LinearForm &index) const {
        const LinearDivision parts = divide(index, period);
        return parts.quotient * used + parts.remainder;
    }
};

/// How to get from an index of Halide's to one in the thread's own tile.
struct Tile {
    int64_t first = 0;
    std::vector<Gaps> gaps;
    int64_t size = 0;
};

bool moves(const LinearForm::Term &term) {
    return term.variation.in_time;
}

LinearForm within_tile(const LinearForm &index) {
    return index.part(moves) + LinearForm{{}, index.constant};
}

ConstantInterval range_of_all(const std::vector<LinearForm> &indices) {
    ConstantInterval all = indices[0].range();
    for (const LinearForm &index : indices) {
        all.include(index.range());
    }
    return all;
}

/// The gaps whose closing saves most. A period is the step of a loop, or one of the constants.
std::optional<Gaps> widest_gaps(const std::vector<LinearForm> &indices) {
    std::set<int64_t> periods;
    for (const LinearForm &index : indices) {
        periods.insert(index.range().min);
        for (const LinearForm::Term &term : index.terms) {
            periods.insert(std::abs(term.coefficient));
        }
    }
    std::optional<Gaps> best;
    size_t tried = 0;
    for (auto period = periods.upper_bound(1);
         period != periods.end() && tried < most_periods_tried; ++period, ++tried) {
        Gaps gaps{*period, 1};
        for (auto index = indices.begin(); index != indices.end() && gaps.used < *period; ++index) {
            gaps.used = std::max(gaps.used, divide(*index, *period).remainder.range().max + 1);
        }
        if (gaps.used < gaps.period &&
            (!best || gaps.used * best->period < best->used * gaps.period)) {
            best = gaps;
        }
    }
    return best;
}

std::optional<Tile> plan_tile(std::vector<LinearForm> indices, int64_t whole_size) {
    const LinearForm position = indices[0] - within_tile(indices[0]);
    for (LinearForm &index : indices) {
        const LinearForm rest = within_tile(index);
        if (!(index - rest - position).is_zero() || has_side_effects(rest.expr())) {
            return std::nullopt;
        }
        index = rest;
    }
    const ConstantInterval range = range_of_all(indices);
    if (!range.is_bounded() || range.max - range.min >= whole_size) {
        return std::nullopt;
    }
    Tile tile{range.min, {}, 0};
    for (LinearForm &index : indices) {
        index.constant -= tile.first;
    }
    while (const std::optional<Gaps> gaps = widest_gaps(indices)) {
        tile.gaps.push_back(*gaps);
        for (LinearForm &index : indices) {
            index = gaps->close(index);
        }
    }
    tile.size = range_of_all(indices).max + 1;
    return tile.size < whole_size ? std::optional(tile) : std::nullopt;
}

/// Offers each index of the given arrays to a function, which may replace it.
class IndexRewriter : public IndexTracker {
public:
    using Rewrite = std::function<Expr(const std::string &, const std::vector<LinearForm> &)>;

    IndexRewriter(const std::map<std::string, int64_t> &sizes, Rewrite rewrite)
        : sizes_(sizes), rewrite_(std::move(rewrite)) {}

private:
    using IndexTracker::visit;

    Expr new_index(const std::string &array, const Expr &index) {
        // An index may load from such an array itself.
        const Expr inner = mutate(index);
        const Expr replacement = rewrite_(array, forms_of(inner));
        return replacement.defined() ? replacement : inner;
    }

    Expr visit(const Load *op) override {
        return sizes_.count(op->name) == 0
                   ? IndexTracker::visit(op)
                   : make_load(op, op->type, new_index(op->name, op->index), mutate(op->predicate));
    }

    Stmt visit(const Store *op) override {
        return sizes_.count(op->name) == 0
                   ? IndexTracker::visit(op)
                   : make_store(op, mutate(op->value), new_index(op->name, op->index),
                                mutate(op->predicate));
    }

    Stmt visit(const Allocate *op) override {
        const auto size = sizes_.find(op->name);
        return size == sizes_.end()
                   ? IndexTracker::visit(op)
                   : with_shape(op, op->type, {static_cast<int>(size->second)}, mutate(op->body));
    }

    const std::map<std::string, int64_t> &sizes_;
    Rewrite rewrite_;
};

}  // namespace

Stmt shrink_register_tiles(const Stmt &kernel) {
    std::map<std::string, int64_t> sizes;
    Contains has_threads(is_thread_loop);
    for_each_statement(kernel, [&](const Stmt &s) {
        const auto *array = s.as<Allocate>();
        if (array && array->memory_type != MemoryType::GPUShared &&
            array->constant_allocation_size() > 1 && has_threads(s)) {
            sizes[array->name] = array->constant_allocation_size();
        }
    });
    if (sizes.empty()) {
        return kernel;
    }
    const Stmt renamed = with_unique_names(kernel);
    std::map<std::string, std::vector<LinearForm>> indices;
    IndexRewriter(sizes, [&](const std::string &array, const std::vector<LinearForm> &lanes) {
        indices[array].insert(indices[array].end(), lanes.begin(), lanes.end());
        return Expr();
    }).apply(renamed);

    std::map<std::string, Tile> tiles;
    std::map<std::string, int64_t> new_sizes;
    for (const auto &[array, all] : indices) {
        if (const std::optional<Tile> tile = plan_tile(all, sizes.at(array))) {
            tiles[array] = *tile;
            new_sizes[array] = tile->size;
        }
    }
    const auto in_tile = [&](const std::string &array, std::vector<LinearForm> lanes) {
        const Tile &tile = tiles.at(array);
        for (LinearForm &lane : lanes) {
            lane = within_tile(lane) - LinearForm{{}, tile.first};
            for (const Gaps &gaps : tile.gaps) {
                lane = gaps.close(lane);
            }
        }
        return index_of_lanes(lanes);
    };
    return tiles.empty() ? kernel : IndexRewriter(new_sizes, in_tile).apply(renamed);
}

}  // namespace lanewise
