#include "matrices/stage_operands.h"

#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/nodes.h"

#include <algorithm>

namespace lanewise {
namespace {

// Nearly every device's matrices divide this.
constexpr int least_side = 16;

// With fewer, widening gains more on the devices that have no matrices. More would spill.
constexpr int least_sums_per_thread = 4;
constexpr int most_sums_per_thread = 128;

// The shared memory of every device with cooperative matrices, and of the desktop ones.
constexpr int common_tile_bytes = 32 << 10;
constexpr int most_tile_bytes = 48 << 10;

// Of one step. With half as many, a float16 product takes half as long again on NVIDIA.
constexpr int most_terms = 64;

/// Whether neighbouring values of `variable` are likely to read neighbouring elements.
bool is_contiguous(const Expr &factor, const std::string &variable) {
    return any_node(substitute_in_all_lets(factor), [&](const Expr &e) {
        const auto *call = e.as<Call>();
        return call && (call->call_type == Call::Halide || call->call_type == Call::Image) &&
               !call->args.empty() && expr_uses_var(call->args[0], variable);
    });
}

/// How good it is to load `factor` in chunks of `lanes` along `dimension`. More is better.
std::tuple<bool, bool, int64_t> merit(const Expr &factor, const Axis::Dimension &dimension,
                                      int lanes) {
    const int64_t room = as_const_int(dimension.room).value_or(1 << 20);
    const bool wastes_little = align_up<int64_t>(room, lanes) * 3 <= room * 4;
    return {wastes_little, is_contiguous(factor, dimension.variable), room};
}

/// Makes `dimension` the fastest of `axis`, in whole chunks.
void put_first(Axis &axis, std::vector<Axis::Dimension>::iterator dimension, int lanes) {
    std::rotate(axis.dimensions.begin(), dimension, dimension + 1);
    Expr &room = axis.dimensions[0].room;
    room = simplify((room + (lanes - 1)) / lanes * lanes);
}

/// Chooses the direction of a factor's chunks. Gives true for the terms, and false for its side.
bool choose_direction(const Expr &factor, Axis &side, Axis &terms, bool may_reorder_terms) {
    const int lanes = 16 / factor.type().bytes();
    const auto best_in = [&](Axis &axis, size_t count) {
        return std::max_element(axis.dimensions.begin(),
                                axis.dimensions.begin() + static_cast<int>(count),
                                [&](const auto &a, const auto &b) {
                                    return merit(factor, a, lanes) < merit(factor, b, lanes);
                                });
    };
    const auto across = best_in(side, side.dimensions.size());
    const auto along = best_in(terms, may_reorder_terms ? terms.dimensions.size() : 1);
    const bool along_terms = merit(factor, *across, lanes) < merit(factor, *along, lanes);
    put_first(along_terms ? terms : side, along_terms ? along : across, lanes);
    return along_terms;
}

/// Byte `i` of each of four words, as one word. The four values of `i` share their first steps.
Expr bytes_at(int i, const std::array<Expr, 4> &words) {
    const auto interleave = [](const Expr &low, const Expr &high, bool upper, int bits,
                               uint32_t mask) {
        const Expr kept = make_const(UInt(32), mask), others = make_const(UInt(32), ~mask);
        return upper ? ((low >> bits) & kept) | (high & others)
                     : (low & kept) | ((high << bits) & others);
    };
    return interleave(interleave(words[0], words[1], i % 2 == 1, 8, 0x00ff00ff),
                      interleave(words[2], words[3], i % 2 == 1, 8, 0x00ff00ff), i >= 2, 16,
                      0x0000ffff);
}

/// Loads one factor's chunks for one step.
class Fetcher {
public:
    Fetcher(const BlockProduct &product, int which, Expr thread)
        : product_(product), which_(which), factor_(product.tiles.factor(which)),
          thread_(std::move(thread)) {}

    Stmt fetch(const Expr &step) const {
        return for_each_piece([&](const Expr &slot, const Expr &line, const Expr &chunk) {
            const int lanes = factor_.elements_per_chunk();
            const Expr start = chunk * lanes;
            const Expr first_term = step * static_cast<int>(product_.tiles.depth);
            const Axis &side = product_.sides[which_], &terms = product_.terms;
            if (factor_.lines_at_once > 1) {
                return for_each(lanes, ForType::Unrolled, [&](const Expr &term) {
                    return load_run(slot * lanes + term, factor_.lines_at_once, side, line, terms,
                                    first_term + start + term);
                });
            }
            return factor_.runs_along_depth
                       ? load_run(slot, lanes, terms, first_term + start, side, line)
                       : load_run(slot, lanes, side, start, terms, first_term + line);
        });
    }

    /// Moves what was fetched to shared memory.
    Stmt commit() const {
        return for_each_piece([&](const Expr &slot, const Expr &line, const Expr &chunk) {
            constexpr int words = MatrixTiles::chunk_words;
            std::vector<Stmt> stores;
            stores.reserve(factor_.lines_at_once);
            for (int i = 0; i < factor_.lines_at_once; i++) {
                stores.push_back(for_each(words, ForType::Vectorized, [&](const Expr &word) {
                    const auto fetched = [&](int j) {
                        return make_load(factor_.next, UInt(32),
                                         slot * factor_.piece_words() +
                                             word * factor_.lines_at_once + j);
                    };
                    const Expr value =
                        factor_.lines_at_once == 1
                            ? fetched(0)
                            : bytes_at(i, {fetched(0), fetched(1), fetched(2), fetched(3)});
                    return make_store(factor_.shared, value,
                                      (line + i) * factor_.line_words() + chunk * words + word);
                }));
            }
            return Block::make(stores);
        });
    }

private:
    static Stmt for_each(int count, ForType type, const std::function<Stmt(const Expr &)> &body) {
        const std::string name = fresh_name("lanewise.chunk");
        return make_loop(name, count, body(Variable::make(Int(32), name)), type);
    }

    /// Calls `body` with the piece's number in its thread, its first line, and its chunk in that
    /// line.
    template <typename Body>
    Stmt for_each_piece(const Body &body) const {
        const int threads = static_cast<int>(product_.tiles.threads);
        return for_each(factor_.pieces_per_thread(threads), ForType::Unrolled,
                        [&](const Expr &slot) {
                            const Expr number = slot * threads + thread_;
                            return IfThenElse::make(
                                number < factor_.pieces(),
                                body(slot, number / factor_.chunks_per_line * factor_.lines_at_once,
                                     number % factor_.chunks_per_line));
                        });
    }

    /// The offset along each dimension of `axis`, for its place `place`.
    static std::vector<Expr> offsets_in(const Axis &axis, Expr place) {
        std::vector<Expr> offsets;
        for (const Axis::Dimension &dimension : axis.dimensions) {
            offsets.push_back(&dimension == &axis.dimensions.back() ? place
                                                                    : place % dimension.room);
            place /= dimension.room;
        }
        return offsets;
    }

    /// The run starts at `start` on the axis `along`, and lies at `place` on the axis `across`.
    Stmt load_run(const Expr &slot, int lanes, const Axis &along, const Expr &start,
                  const Axis &across, const Expr &place) const {
        const Axis::Dimension &fastest = along.dimensions[0];
        const auto coordinate = [](const Axis::Dimension &dimension, const Expr &offset) {
            // Halide infers from this what the kernel reads.
            return promise_clamped(dimension.min + offset, dimension.min, dimension.max);
        };
        std::map<std::string, Expr> values;
        Expr is_inside = const_true();
        for (const auto &[axis, position] : {std::pair(&along, start), std::pair(&across, place)}) {
            const std::vector<Expr> offsets = offsets_in(*axis, position);
            for (size_t i = 0; i < offsets.size(); i++) {
                is_inside = is_inside && offsets[i] < axis->dimensions[i].extent;
                values[axis->dimensions[i].variable] = coordinate(axis->dimensions[i], offsets[i]);
            }
        }
        const Expr first = offsets_in(along, start)[0];
        Expr zero = make_zero(product_.factors[which_].type());
        const auto value_at = [&](const Expr &offset) {
            values[fastest.variable] = coordinate(fastest, offset);
            return substitute(values, product_.factors[which_]);
        };
        const auto store = [&](const std::function<Expr(const Expr &)> &value) {
            return for_each(lanes, ForType::Vectorized, [&](const Expr &lane) {
                return make_store(factor_.next, value(first + lane), slot * lanes + lane);
            });
        };
        const Stmt partial = store([&](const Expr &offset) {
            return select(offset < fastest.extent, value_at(min(offset, fastest.extent - 1)), zero);
        });
        const Expr is_whole = fastest.extent % lanes == 0 || first + lanes <= fastest.extent;
        return IfThenElse::make(is_inside, IfThenElse::make(is_whole, store(value_at), partial),
                                store([&](const Expr &) { return zero; }));
    }

    const BlockProduct &product_;
    int which_;
    MatrixTiles::Factor factor_;
    Expr thread_;
};

void fit_into_shared_memory(MatrixTiles &tiles, int64_t terms) {
    for (const int depth : {terms > most_terms / 2 ? most_terms : most_terms / 2, most_terms / 2}) {
        tiles.depth = depth;
        // A taller band has fewer barriers, but must not keep a second block off the core.
        tiles.band = 2 * least_side;
        if (tiles.rows % tiles.band != 0 || tiles.shared_bytes() > common_tile_bytes) {
            tiles.band = least_side;
        }
        if (tiles.shared_bytes() <= most_tile_bytes) {
            return;
        }
    }
    throw Obstacle{
        fmt::format("a block's {} x {} sums would need more than {} bytes of shared memory. "
                    "Make its tile squarer, or smaller",
                    tiles.rows, tiles.columns, most_tile_bytes)};
}

}  // namespace

Expr Axis::length() const {
    Expr product = 1;
    for (const Dimension &dimension : dimensions) {
        product *= dimension.room;
    }
    return simplify(product);
}

Expr Axis::place_of(const std::map<std::string, Expr> &values) const {
    Expr place = 0;
    for (const Dimension &dimension : reverse_view(dimensions)) {
        place = place * dimension.room + (values.at(dimension.variable) - dimension.min);
    }
    return place;
}

BlockProduct BlockProduct::plan(const MatrixProduct &product,
                                const std::vector<Axis::Dimension> &region, int threads) {
    BlockProduct block{product.factors, {}, {}, {}};
    // Results are stored along the first variable, so that one should count columns.
    if (!region.empty() && expr_uses_var(block.factors[0], region[0].variable)) {
        std::swap(block.factors[0], block.factors[1]);
    }
    int64_t sums = 1;
    for (const Axis::Dimension &dimension : region) {
        const bool in_rows = expr_uses_var(block.factors[0], dimension.variable);
        const bool in_columns = expr_uses_var(block.factors[1], dimension.variable);
        sums = std::min<int64_t>(sums * as_const_int(dimension.room).value_or(1), 1 << 30);
        if (in_rows && in_columns && !is_const_one(dimension.room)) {
            throw Obstacle{
                fmt::format("both factors depend on {}. If it counts separate products, give "
                            "each block one value of it",
                            dimension.variable)};
        }
        for (const int side : {0, 1}) {
            if (side == 0 ? in_rows : in_columns || !in_rows) {
                block.sides[side].dimensions.push_back(dimension);
            }
        }
    }
    if (sums < int64_t{least_sums_per_thread} * threads ||
        sums > int64_t{most_sums_per_thread} * threads) {
        throw Obstacle{
            fmt::format("a block has {} sums for its {} threads. Give each thread {} to {}", sums,
                        threads, least_sums_per_thread, most_sums_per_thread)};
    }
    const auto length_of = [&](int side) {
        return as_const_int(block.sides[side].length()).value_or(0);
    };
    if (length_of(0) < least_side || length_of(1) < least_side) {
        throw Obstacle{fmt::format("a block has {} x {} sums, and needs at least {} each way",
                                   length_of(0), length_of(1), least_side)};
    }
    for (const ReductionVariable &variable : product.sums.update(0).schedule().rvars()) {
        const Expr extent = simplify(max(variable.extent, 0));
        block.terms.dimensions.push_back(
            {variable.var, variable.min, variable.min + variable.extent - 1, extent, extent});
    }

    MatrixTiles &tiles = block.tiles;
    for (const int which : {0, 1}) {
        tiles.factors[which] = component_of(block.factors[which].type());
        tiles.runs_along_depth[which] = choose_direction(
            block.factors[which], block.sides[which], block.terms, tiles.runs_along_depth[0] == 0);
    }
    for (const int which : {0, 1}) {
        tiles.is_transposed[which] =
            block.factors[which].type().bits() == 8 && tiles.runs_along_depth[which] == 0;
        tiles.runs_along_depth[which] |= tiles.is_transposed[which];
    }
    // The sums of integers wrap, so their sign makes no difference. Devices tie it to the factors'.
    const Type a = block.factors[0].type(), b = block.factors[1].type();
    tiles.sums = component_of((b.is_int() ? b : a).with_bits(32));
    tiles.rows = align_up<int64_t>(length_of(0), least_side);
    tiles.columns = align_up<int64_t>(length_of(1), least_side);
    tiles.threads = threads;
    fit_into_shared_memory(tiles, as_const_int(block.terms.length()).value_or(most_terms));
    return block;
}

Stmt BlockProduct::accumulate(const Expr &thread) const {
    const Fetcher a(*this, 0, thread), b(*this, 1, thread);
    const auto fetch = [&](const Expr &step) { return Block::make(a.fetch(step), b.fetch(step)); };
    const int depth = static_cast<int>(tiles.depth);
    const Expr steps = (terms.length() + (depth - 1)) / depth;
    const std::string name = fresh_name("lanewise.step");
    const Expr step = Variable::make(Int(32), name);
    return Block::make(
        {make_product_step(ProductStep::Start), fetch(0),
         make_loop(name, steps,
                   Block::make({Barrier().make(), a.commit(), b.commit(), Barrier().make(),
                                IfThenElse::make(step + 1 < steps, fetch(step + 1)),
                                make_product_step(ProductStep::Multiply)}))});
}

}  // namespace lanewise
