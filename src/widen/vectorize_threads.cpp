#include "widen/vectorize_threads.h"

#include "ir/dead_lets.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "memory/addresses.h"
#include "widen/lane_pattern.h"

#include <algorithm>
#include <numeric>

namespace lanewise {
namespace {

constexpr int cost_of_a_function = 25;

/// A value of the original threads: a pattern, or else a vector of all their lanes.
struct ThreadValues {
    std::optional<LanePattern> pattern;
    Expr vector = {};
    /// Whether it was computed from a thread's position, other than by way of memory.
    bool follows_position = false;

    static ThreadValues uniform(const Expr &e) { return {LanePattern{{e}}}; }
    bool is_uniform() const { return pattern && pattern->is_uniform(); }
    const Expr &scalar() const { return pattern.value().bases[0]; }
};

/// The operands of the conjunction `condition`. Halide writes `x < 4 && y < 4` as `max(x, y) < 4`.
std::vector<Expr> conjuncts_of(const Expr &condition) {
    const auto *both = condition.as<And>();
    const auto *less = condition.as<LT>();
    const Max *larger = less ? less->a.as<Max>() : nullptr;
    if (!both && !larger) {
        return {condition};
    }
    std::vector<Expr> parts = conjuncts_of(both ? both->a : LT::make(larger->a, less->b));
    const std::vector<Expr> rest = conjuncts_of(both ? both->b : LT::make(larger->b, less->b));
    parts.insert(parts.end(), rest.begin(), rest.end());
    return parts;
}

Expr conjunction(const Expr &a, const Expr &b) {
    return !a.defined() || is_const_one(a)   ? b
           : !b.defined() || is_const_one(b) ? a
                                             : And::make(a, b);
}

class ThreadVectorizer : public ScopedMutator<ThreadValues> {
public:
    ThreadVectorizer(const ThreadGrid &grid, const Neighbours &neighbours,
                     const Scope<ModulusRemainder> &alignments)
        : grid_(grid), neighbours_(neighbours), count_(neighbours.count) {
        alignments_.set_containing_scope(&alignments);
        scope().push(grid.thread_loop()->name,
                     {LanePattern{{neighbours.first_thread}, 1}, {}, true});
        if (grid.threads() % count_ != 0) {
            threads_in_block_ = Ramp::make(neighbours.first_thread, 1, count_) < grid.threads();
        }
    }

    VectorizedThreads vectorize(const Stmt &body) {
        result_.body = remove_dead_lets(apply(body));
        return std::move(result_);
    }

private:
    using ScopedMutator::visit;

    void object(const std::string &obstacle) {
        result_.obstacle = result_.obstacle.empty() ? obstacle : result_.obstacle;
    }

    // Expressions

    Expr vector_of(const ThreadValues &values) const {
        return values.pattern ? values.pattern->values(count_) : values.vector;
    }

    /// The scalar of each thread in `values`, repeated for `lanes` lanes.
    Expr spread(const Expr &values, int lanes) const {
        const int own = values.type().lanes() / count_;
        if (own == lanes) {
            return values;
        }
        if (const Expr scalar = without_broadcast(values); scalar.type().is_scalar()) {
            return Broadcast::make(scalar, lanes * count_);
        }
        std::vector<int> picks;
        picks.reserve(static_cast<size_t>(lanes) * count_);
        for (int i = 0; i < lanes * count_; i++) {
            picks.push_back(i / lanes * own + i % own);
        }
        return Shuffle::make({values}, picks);
    }

    ThreadValues values_of(const Expr &e) {
        if (const auto *variable = e.as<Variable>()) {
            const ThreadValues *known = scope().find(variable->name);
            return known ? *known : ThreadValues::uniform(e);
        }
        if (e.as<Let>()) {
            const LetChain chain(*this, e);
            const ThreadValues body = values_of(chain.body());
            return body.is_uniform() ? ThreadValues::uniform(chain.lets().wrap(body.scalar()))
                                     : ThreadValues{{},
                                                    chain.lets().wrap(vector_of(body)),
                                                    body.follows_position};
        }
        if (const auto *load = e.as<Load>()) {
            return values_of_load(load);
        }
        std::vector<ThreadValues> operands;
        std::vector<LanePattern> patterns;
        ThreadValues result;
        const ScopedValue<bool> lazy(is_lazy_per_thread_);
        for (const Expr &operand : operands_of(e)) {
            operands.push_back(values_of(operand));
            result.follows_position |= operands.back().follows_position;
            if (operands.back().pattern) {
                patterns.push_back(operands.back().pattern.value());
            }
            is_lazy_per_thread_ |=
                Call::as_intrinsic(e, {Call::if_then_else}) && !operands[0].is_uniform();
        }
        if (operands.empty()) {
            return ThreadValues::uniform(e);
        }
        if (patterns.size() == operands.size()) {
            result.pattern = LanePattern::of_operation(e, patterns, count_);
        }
        if (!result.pattern) {
            result.vector = on_vectors(e, operands);
            result_.operations += e.type().lanes() * cost_of(e);
            result_.work += e.type().lanes() * cost_of(e) * weight_;
            if (cost_of(e) == cost_of_a_function) {
                result_.function_lanes = std::max(result_.function_lanes, e.type().lanes());
            }
        }
        return result;
    }

    /// Roughly the instructions that the node `e` becomes.
    static int cost_of(const Expr &e) {
        const std::optional<MathCall> math =
            e.as<Call>() ? MathCall::match(e.as<Call>()) : std::nullopt;
        if (math) {
            return math->function == "floor" || math->function == "ceil" ||
                           math->function == "trunc"
                       ? 1
                       : cost_of_a_function;
        }
        const bool divides = (e.as<Div>() || e.as<Mod>()) && !is_const(operands_of(e)[1]);
        return divides ? 15 : is_elementwise(e) ? 1 : 0;
    }

    Expr on_vectors(const Expr &e, const std::vector<ThreadValues> &operands) const {
        std::vector<Expr> vectors;
        vectors.reserve(operands.size());
        for (const ThreadValues &operand : operands) {
            vectors.push_back(vector_of(operand));
        }
        const int lanes = e.type().lanes();
        if (e.as<Broadcast>()) {
            return spread(vectors[0], lanes);
        }
        if (const auto *ramp = e.as<Ramp>()) {
            // Ramp puts the steps outermost, and here the threads have to be.
            const int own = ramp->base.type().lanes();
            std::vector<int> picks;
            picks.reserve(static_cast<size_t>(lanes) * count_);
            for (int i = 0; i < lanes * count_; i++) {
                picks.push_back((i % lanes / own * count_ + i / lanes) * own + i % own);
            }
            return Shuffle::make({Ramp::make(vectors[0], vectors[1], ramp->lanes)}, picks);
        }
        if (const auto *shuffle = e.as<Shuffle>()) {
            return shuffle_each_thread(shuffle, vectors);
        }
        if (const auto *reduction = e.as<VectorReduce>()) {
            return VectorReduce::make(reduction->op, vectors[0], lanes * count_);
        }
        if (!e.as<Reinterpret>()) {
            for (Expr &vector : vectors) {
                vector = spread(vector, lanes);
            }
        }
        return with_operands(e, vectors, lanes * count_);
    }

    Expr shuffle_each_thread(const Shuffle *op, const std::vector<Expr> &sources) const {
        std::vector<int> picks;
        for (int thread = 0; thread < count_; thread++) {
            for (int lane : op->indices) {
                int first = 0;
                auto source = op->vectors.begin();
                for (; lane >= source->type().lanes(); ++source) {
                    lane -= source->type().lanes();
                    first += source->type().lanes() * count_;
                }
                picks.push_back(first + thread * source->type().lanes() + lane);
            }
        }
        return Shuffle::make(sources, picks);
    }

    ThreadValues bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        ThreadValues values = values_of(value);
        const auto bind_whole = [&](const Expr &part) {
            Expr bound = lets.bind(part, name);
            if (!bound.same_as(part)) {
                alignments_.push(lets.list().back().name, alignment_of(part));
            }
            return bound;
        };
        const auto bind = [&](const Expr &part) {
            // A Ramp stays in sight, or an access through it would look like a gather.
            const auto *ramp = part.as<Ramp>();
            return ramp ? Ramp::make(bind_whole(ramp->base), bind_whole(ramp->stride), ramp->lanes)
                        : bind_whole(part);
        };
        if (!values.pattern) {
            values.vector = bind(values.vector);
            return values;
        }
        for (Expr &base : values.pattern->bases) {
            base = bind(base);
        }
        values.pattern->step = bind(values.pattern->step);
        return values;
    }

    // Memory

    /// Which lanes take part in an access with this predicate. Undefined if all do.
    Expr active_lanes(const ThreadValues &predicate, int lanes) const {
        const Expr mask = conjunction(mask_, threads_in_block_);
        const bool is_plain = predicate.is_uniform() && is_const_one(predicate.scalar());
        return conjunction(mask.defined() ? spread(mask, lanes) : Expr(),
                           is_plain ? Expr() : vector_of(predicate));
    }

    /// The index into the widened form of `buffer`.
    ThreadValues index_into(const std::string &buffer, Type type, const Expr &original) {
        const Allocate *shared = grid_.shared_array(buffer);
        if (shared && shared->type != type.element_of()) {
            object("it keeps several types in one shared array");
        }
        const Expr copy =
            shared ? neighbours_.shared_copy * ThreadGrid::stride_of_copies(shared) : 0;
        ThreadValues index =
            values_of(shared ? original + broadcast_to(copy, type.lanes()) : original);
        if (!private_arrays_.contains(buffer)) {
            return index;
        }
        if (!index.is_uniform()) {
            object("its threads index a private array differently");
            return index;
        }
        return {LanePattern{{simplify_if_constant(index.scalar() * count_)}, 1}};
    }

    static Expr simplify_if_constant(const Expr &index) {
        const auto is_unknown = [](const Expr &e) {
            return e.as<Variable>() || e.as<Load>() || e.as<Call>();
        };
        return any_node(index, is_unknown) ? index : simplify(index);
    }

    void note_access(const std::string &buffer, Type type, const ThreadValues &index,
                     bool is_store) {
        using Kind = WidenedAccess::Kind;
        if (private_arrays_.contains(buffer)) {
            return;
        }
        const int bytes = type.bytes() * type.lanes();
        WidenedAccess &access = result_.accesses.emplace_back(WidenedAccess{
            index.follows_position ? Kind::Gather : Kind::LookUp, is_store,
            grid_.shared_array(buffer) != nullptr, bytes, static_cast<double>(bytes), 1, weight_});
        if (!index.pattern) {
            return;
        }
        constexpr int most_channels = 4;
        const std::optional<int64_t> step = as_const_int(index.pattern->step);
        access.step_bytes = static_cast<double>(std::abs(step.value_or(0))) * type.bytes() /
                            index.pattern->period();
        access.kind = index.is_uniform()                                   ? Kind::Uniform
                      : step && access.step_bytes <= most_channels * bytes ? Kind::Dense
                                                                           : Kind::Strided;
        const auto *ramp = index.pattern->bases[0].as<Ramp>();
        const int64_t modulus = alignment_of(ramp ? ramp->base : index.pattern->bases[0]).modulus;
        access.known_bytes = static_cast<int>(std::gcd(modulus * type.bytes(), widest_access));
    }

    ModulusRemainder alignment_of(const Expr &e) const {
        return e.type() == Int(32) ? modulus_remainder(e, alignments_) : ModulusRemainder();
    }

    ThreadValues values_of_load(const Load *op) {
        const ThreadValues predicate = values_of(op->predicate);
        const ThreadValues index = index_into(op->name, op->type, op->index);
        note_access(op->name, op->type, index, false);
        // Wherever this runs, some thread is active.
        if (index.is_uniform() && predicate.is_uniform()) {
            return ThreadValues::uniform(
                make_load(op, op->type, index.scalar(), predicate.scalar()));
        }
        const Expr active = active_lanes(predicate, op->type.lanes());
        if (!index.pattern || active.defined() || is_lazy_per_thread_) {
            return {{}, make_load(op, op->type, vector_of(index), active)};
        }
        const LanePattern &pattern = *index.pattern;
        LanePattern repeated;
        std::vector<Expr> phases;
        for (int phase = 0; phase < pattern.period(); phase++) {
            repeated.bases.push_back(make_load(op, op->type, pattern.bases[phase]));
            phases.push_back(make_load(op, op->type, pattern.phase_values(phase, count_)));
        }
        return {{},
                is_const_zero(pattern.step) ? repeated.values(count_)
                                            : interleave_phases(phases, op->type.lanes())};
    }

    Stmt visit(const Store *op) override {
        const Type type = op->value.type();
        const ThreadValues predicate = values_of(op->predicate), value = values_of(op->value);
        const ThreadValues index = index_into(op->name, type, op->index);
        note_access(op->name, type, index, true);
        if (index.is_uniform() && value.is_uniform() && predicate.is_uniform()) {
            return make_store(op, value.scalar(), index.scalar(), predicate.scalar());
        }
        if (!index.pattern || index.pattern->period() > 1 || is_const_zero(index.pattern->step)) {
            object("its threads don't store at even distances");
        }
        return make_store(op, vector_of(value), vector_of(index),
                          active_lanes(predicate, type.lanes()));
    }

    Stmt visit(const Allocate *op) override {
        const ScopedBinding<> array(private_arrays_, op->name);
        const int elements = op->constant_allocation_size() + op->padding;
        const ScopedValue<int> live(live_words_,
                                    live_words_ + elements * std::max(1, op->type.bytes() / 4));
        result_.private_words = std::max(result_.private_words, live_words_);
        return make_array(op->name, op->type, op->memory_type, elements * count_, mutate(op->body));
    }

    // Control flow

    Stmt visit(const For *op) override {
        const ThreadValues min = values_of(op->min), extent = values_of(extent_of(op));
        if (!min.is_uniform() || !extent.is_uniform()) {
            object("the length of a loop differs between its threads");
            return op;
        }
        constexpr int64_t usual_turns = 16;
        const ScopedValue<double> weight(
            weight_,
            weight_ * static_cast<double>(as_const_int(extent.scalar()).value_or(usual_turns)));
        const ScopedBinding<ThreadValues> variable(
            scope(), op->name, ThreadValues::uniform(Variable::make(Int(32), op->name)));
        return with_bounds(op, min.scalar(), extent.scalar(), mutate(op->body));
    }

    /// Halide's test that a thread is within a stage's own threads, if it holds for all of the
    /// neighbours or for none. Undefined if `condition` is no such test.
    Expr within_stage(const Expr &condition) const {
        const auto *less = condition.as<LT>();
        const Variable *thread = less ? less->a.as<Variable>() : nullptr;
        const std::optional<int64_t> limit = less ? as_const_int(less->b) : std::nullopt;
        const bool is_whole = thread && thread->name == grid_.thread_loop()->name && limit &&
                              *limit % count_ == 0 && *limit <= grid_.threads();
        return is_whole ? neighbours_.first_thread < less->b : Expr();
    }

    Stmt visit(const IfThenElse *op) override {
        Expr common, each;
        bool is_within_block = false;
        for (const Expr &part : conjuncts_of(op->condition)) {
            const Expr whole = within_stage(part);
            const ThreadValues values =
                whole.defined() ? ThreadValues::uniform(whole) : values_of(part);
            is_within_block |= whole.defined();
            Expr &into = values.is_uniform() ? common : each;
            into = conjunction(into, values.is_uniform() ? values.scalar() : vector_of(values));
        }
        const auto then_case = [&] {
            const ScopedValue<Expr> tail(threads_in_block_,
                                         is_within_block ? Expr() : threads_in_block_);
            return each.defined() ? masked(each, op->then_case) : mutate(op->then_case);
        };
        if (!each.defined()) {
            return IfThenElse::make(common, then_case(), mutate(op->else_case));
        }
        if (find_statement(op, is_barrier).defined()) {
            object("a barrier is in a branch that parts its threads");
        }
        // The first arm may change what the condition reads.
        Bindings lets;
        each = lets.bind(each, "each");
        common = common.defined() ? lets.bind(common, "common") : const_true();
        const Stmt first = is_const(common) ? then_case() : IfThenElse::make(common, then_case());
        return lets.wrap(
            op->else_case.defined()
                ? Block::make(first, masked(!(each && broadcast_to(common, count_)), op->else_case))
                : first);
    }

    Stmt masked(const Expr &condition, const Stmt &s) {
        Bindings lets;
        const ScopedValue<Expr> mask(
            mask_,
            lets.bind(conjunction(conjunction(mask_, threads_in_block_), condition), "mask"));
        const ScopedValue<Expr> tail(threads_in_block_, Expr());
        return lets.wrap(
            IfThenElse::make(VectorReduce::make(VectorReduce::Or, mask_, 1), mutate(s)));
    }

    /// Barriers are all that has an effect.
    Stmt visit(const Evaluate *op) override { return is_barrier(op) ? op : Evaluate::make(0); }

    const ThreadGrid &grid_;
    const Neighbours &neighbours_;
    int count_;
    VectorizedThreads result_;

    Scope<ModulusRemainder> alignments_;
    Scope<> private_arrays_;
    Expr mask_;  // the threads that have taken the branches around here, unless all have
    Expr threads_in_block_;  // the same for those that exist, unless the count divides the block
    bool is_lazy_per_thread_ = false;
    double weight_ = 1;
    int live_words_ = 0;
};

}  // namespace

VectorizedThreads vectorize_threads(const Stmt &body, const ThreadGrid &grid,
                                    const Neighbours &neighbours,
                                    const Scope<ModulusRemainder> &alignments) {
    return ThreadVectorizer(grid, neighbours, alignments).vectorize(body);
}

}  // namespace lanewise
