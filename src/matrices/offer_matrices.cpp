#include "matrices/offer_matrices.h"

#include "ir/definitions.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/unique_names.h"
#include "matrices/stage_operands.h"

#include <algorithm>

namespace lanewise {
namespace {

/// The extents of the thread loops in `s`, x first. Throws an Obstacle unless they have bounds.
std::vector<int> thread_counts(const Stmt &s, Definitions definitions) {
    std::vector<int> counts;
    const std::function<size_t(const Stmt &)> depth_of = [&](const Stmt &node) {
        if (const auto *let = node.as<LetStmt>()) {
            definitions.define(let->name, let->value);
        }
        const std::optional<int64_t> bound =
            is_thread_loop(node) ? definitions.upper_bound(extent_of(node.as<For>())) : 1;
        if (!bound || is_lane_loop(node)) {
            throw Obstacle{"its kernel has gpu_lanes, or a number of threads that is not fixed"};
        }
        size_t depth = 0;
        for (const Stmt &child : children_of(node)) {
            depth = std::max(depth, depth_of(child));
        }
        if (is_thread_loop(node)) {
            counts.resize(std::max(counts.size(), ++depth), 1);
            counts[depth - 1] = std::max(counts[depth - 1], static_cast<int>(*bound));
        }
        return depth;
    };
    depth_of(s);
    return counts;
}

/// The code in `site` that uses `sums`, without what computes it.
Stmt consumer_in(const Stmt &site, const std::string &sums) {
    const std::set<std::string> produced = funcs_produced_in(site);
    const std::function<Stmt(const Stmt &)> strip = [&](const Stmt &s) {
        if (const auto *func = s.as<Realize>()) {
            return strip(func->body);
        }
        const auto *marker = s.as<ProducerConsumer>();
        if (marker && produced.count(marker->name) != 0) {
            return marker->is_producer ? Evaluate::make(0) : strip(marker->body);
        }
        return map_children(s, strip);
    };
    Stmt consumer = strip(site);
    for_each_expression(consumer, [&](const Expr &e) {
        if (const auto *call = e.as<Call>();
            call && call->name != sums && produced.count(call->name) != 0) {
            throw Obstacle{
                fmt::format("its consumer also needs {}, which is computed inside the same "
                            "loops. Inline that Func, or give it compute_root()",
                            call->name)};
        }
    });
    return consumer;
}

/// Makes a consumer read the sums of one band, and do nothing for the others.
class BandReader : public Mutator {
public:
    BandReader(const MatrixProduct &product, const BlockProduct &block, const Environment &funcs,
               Expr band)
        : product_(product), block_(block), funcs_(funcs), band_(std::move(band)) {}

private:
    using Mutator::visit;

    int band_rows() const { return static_cast<int>(block_.tiles.band); }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        Mutator::enter_let(name, value, lets);
        if (is_in_store_) {
            inner_lets_.push_back(lets.list().back());
        }
    }

    Stmt visit(const Provide *op) override {
        if (!funcs_.at(op->name).is_pure()) {
            throw Obstacle{
                fmt::format("its consumer {} has an update. Read it through in()", op->name)};
        }
        const ScopedValue<bool> in_store(is_in_store_, true);
        inner_lets_.clear();
        std::vector<Expr> values;
        values.reserve(op->values.size());
        for (const Expr &value : op->values) {
            values.push_back(mutate(value));
        }
        const Expr row = std::exchange(row_, {});
        if (!row.defined()) {
            throw Obstacle{
                fmt::format("{} is computed in the same loops, and does not use it", op->name)};
        }
        const Stmt store = Provide::make(op->name, values, op->args, op->predicate);
        return block_.tiles.band == block_.tiles.rows
                   ? store
                   : IfThenElse::make(row / band_rows() == band_, store);
    }

    Expr visit(const Call *op) override {
        if (op->call_type != Call::Halide || op->name != product_.sums.name()) {
            return Mutator::visit(op);
        }
        if (!is_in_store_) {
            throw Obstacle{"its consumer reads it outside the value that it stores"};
        }
        std::map<std::string, Expr> point;
        for (size_t i = 0; i < op->args.size(); i++) {
            point[product_.sums.args()[i]] = with_inner_lets(mutate(op->args[i]));
        }
        const Expr row = block_.sides[0].place_of(point);
        if (row_.defined() && !can_prove(row == row_)) {
            throw Obstacle{"its consumer combines several of its rows"};
        }
        row_ = row;
        const Expr index = (row - band_ * band_rows()) * block_.tiles.band_stride() +
                           block_.sides[1].place_of(point);
        const Expr sum = cast(op->type, make_load(MatrixTiles::band_array,
                                                  type_of_component(block_.tiles.sums), index));
        return is_const_zero(product_.initial) ? sum : substitute(point, product_.initial) + sum;
    }

    /// `e`, with no need of the lets inside the store's value.
    Expr with_inner_lets(Expr e) const {
        for (const Bindings::Binding &let : reverse_view(inner_lets_)) {
            e = substitute(let.name, let.value, e);
        }
        return e;
    }

    const MatrixProduct &product_;
    const BlockProduct &block_;
    const Environment &funcs_;
    Expr band_;
    Expr row_;  // that the current store reads
    bool is_in_store_ = false;
    std::vector<Bindings::Binding> inner_lets_;
};

/// Rewrites one kernel.
class ProductFinder : public Mutator {
public:
    ProductFinder(const For *kernel, const Environment &funcs, const std::set<std::string> &stored,
                  MatrixObstacles &obstacles)
        : kernel_(kernel), funcs_(funcs), stored_(stored), obstacles_(obstacles) {}

    using Mutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

    /// A site is a product's Realize, or the thread loops around it.
    Stmt mutate(const Stmt &s) override {
        if (!s.defined() || !(is_thread_loop(s) || is_candidate(s))) {
            return Mutator::mutate(s);
        }
        std::vector<std::string> candidates;
        for_each_statement(s, [&](const Stmt &inner) {
            if (is_candidate(inner) && (is_thread_loop(s) || inner.same_as(s))) {
                candidates.push_back(inner.as<Realize>()->name);
            }
        });
        for (const std::string &sums : candidates) {
            try {
                return with_matrices(s, funcs_.at(sums));
            } catch (const Obstacle &obstacle) {
                obstacles_[sums] = obstacle.reason;
            }
        }
        return is_thread_loop(s) ? s : Mutator::mutate(s);
    }

private:
    bool is_candidate(const Stmt &s) const {
        return s.as<Realize>() && is_sum_of_products(funcs_.at(s.as<Realize>()->name));
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, value});
        definitions_.define(name, value);
    }

    std::vector<Axis::Dimension> region_read_by(const Stmt &consumer, const Function &sums,
                                                Bindings &lets) const {
        const Box box = box_required(consumer, sums.name());
        std::vector<Axis::Dimension> region;
        for (size_t i = 0; i < sums.args().size(); i++) {
            const bool is_bounded = i < box.size() && box[i].is_bounded();
            const Expr extent =
                is_bounded ? definitions_.expand(box[i].max - box[i].min + 1) : Expr();
            const std::optional<int64_t> room =
                is_bounded ? definitions_.upper_bound(bound_correlated_differences(extent))
                           : std::nullopt;
            if (!room || *room < 1) {
                throw Obstacle{
                    fmt::format("a block's part of it has no fixed size along {}", sums.args()[i])};
            }
            region.push_back({sums.args()[i],
                              lets.bind(remove_likelies(box[i].min), "lanewise.first"),
                              lets.bind(remove_likelies(box[i].max), "lanewise.last"),
                              lets.bind(extent, "lanewise.extent"), static_cast<int>(*room)});
        }
        return region;
    }

    /// `work` of the thread's number, in loops over all of the block's threads.
    Stmt in_all_threads(const std::vector<int> &counts,
                        const std::function<Stmt(const Expr &)> &work) const {
        std::vector<std::string> names(counts.size());
        Expr thread = 0;
        for (size_t d = counts.size(); d-- > 0;) {
            names[d] = fresh_name("lanewise.thread");
            thread = thread * counts[d] + Variable::make(Int(32), names[d]);
        }
        Stmt s = work(thread);
        for (size_t d = 0; d < counts.size(); d++) {
            s = make_loop(names[d], counts[d], s, ForType::GPUThread, kernel_->device_api);
        }
        return s;
    }

    Stmt with_matrices(const Stmt &site, const Function &sums) {
        const std::set<std::string> produced = funcs_produced_in(site);
        const MatrixProduct product = MatrixProduct::of(sums, [&](const Function &func) {
            return stored_.count(func.name()) != 0 && produced.count(func.name()) == 0;
        });
        if (has_product_) {
            throw Obstacle{"another product in its kernel has them"};
        }
        const Stmt consumer = consumer_in(site, sums.name());
        const std::vector<int> counts = thread_counts(kernel_, {});
        if (thread_counts(consumer, definitions_).size() != counts.size()) {
            throw Obstacle{
                "its consumer has fewer loops over threads than another stage of the kernel"};
        }
        int64_t threads = 1;
        for (const int count : counts) {
            threads = std::min<int64_t>(threads * count, 1 << 20);
        }
        Bindings lets;
        const BlockProduct block = BlockProduct::plan(product, region_read_by(consumer, sums, lets),
                                                      static_cast<int>(threads));

        const std::string name = fresh_name("lanewise.band");
        const Expr band = Variable::make(Int(32), name);
        const Stmt hand_over = in_all_threads(
            counts, [&](const Expr &) { return make_product_step(ProductStep::StoreBand, band); });
        const Stmt all = Block::make(
            in_all_threads(counts, [&](const Expr &thread) { return block.accumulate(thread); }),
            make_loop(
                name, static_cast<int>(block.tiles.rows / block.tiles.band),
                Block::make(hand_over, BandReader(product, block, funcs_, band).apply(consumer))));
        has_product_ = true;
        obstacles_.erase(sums.name());
        return IfThenElse::make(block.tiles.make(Variable::make(Int(32), kernel_->name)),
                                with_unique_names(lets.wrap(all)), site);
    }

    const For *kernel_;
    const Environment &funcs_;
    const std::set<std::string> &stored_;
    MatrixObstacles &obstacles_;
    Definitions definitions_;
    bool has_product_ = false;
};

}  // namespace

bool may_use_matrices(const Stmt &pipeline, const Environment &funcs, MatrixObstacles &obstacles) {
    std::set<std::string> in_kernels;
    rewrite_kernels(pipeline, runs_on_device, [&](const For *kernel) {
        in_kernels.merge(funcs_produced_in(kernel));
        return kernel;
    });
    const std::set<std::string> stored = funcs_produced_in(pipeline);
    bool may = false;
    for (const auto &[name, func] : funcs) {
        if (!is_sum_of_products(func)) {
            continue;
        }
        try {
            MatrixProduct::of(func, [&](const Function &other) {
                return stored.count(other.name()) != 0 && in_kernels.count(other.name()) == 0;
            });
            may = may || in_kernels.count(name) != 0;
            obstacles[name] = "it is a kernel of its own. Compute it at the blocks or threads of a "
                              "consumer, such as its in()";
        } catch (const Obstacle &obstacle) {
            obstacles[name] = obstacle.reason;
        }
    }
    return may;
}

Stmt offer_matrices(const Stmt &pipeline, const Environment &funcs,
                    const std::function<bool(const For *)> &is_candidate,
                    MatrixObstacles &obstacles) {
    const std::set<std::string> stored = funcs_produced_in(pipeline);
    return rewrite_kernels(pipeline, is_candidate, [&](const For *kernel) {
        return ProductFinder(kernel, funcs, stored, obstacles).apply(kernel);
    });
}

Stmt without_matrices_on_the_host(const Stmt &pipeline) {
    struct Answerer : Mutator {
        using Mutator::visit;
        Stmt visit(const For *op) override { return runs_on_device(op) ? op : Mutator::visit(op); }
        Expr visit(const Call *op) override {
            return MatrixTiles::match(op) ? const_false() : Mutator::visit(op);
        }
    };
    return Answerer().apply(pipeline);
}

}  // namespace lanewise
