#include "optimize/coalesce_wide_threads.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "memory/addresses.h"

#include <set>

namespace lanewise {
namespace {

// Past this, the copies of the body cost more to compile than they are likely to save.
constexpr int most_pieces = 32;

/// Finds out whether each lane of a kernel could as well be a thread of its own.
class LaneSurvey : public Mutator {
public:
    explicit LaneSurvey(const For *kernel)
        : memory_(find_kernel_memory(kernel)),
          is_pure_stage_(starts_with(kernel->name, func_of_loop(kernel->name) + ".s0.") &&
                         kernel->name.find(".fused.") == std::string::npos) {
        apply(kernel);
    }

    bool lanes_are_independent() const {
        // A thread reports the first of its checks to fail, for the lowest lane that fails it.
        const bool keeps_report = vector_checks_ == 0 || (checks_ == 1 && !message_shows_lane_);
        return independent_ && keeps_report && !memory_.has_barriers && widths_.size() == 1 &&
               element_bytes_ > 0;
    }

    int lanes() const { return *widths_.begin(); }

    /// Of the narrowest type that is stored.
    int element_bytes() const { return element_bytes_; }

private:
    using Mutator::mutate;
    using Mutator::visit;

    Expr mutate(const Expr &e) override {
        if (!e.defined()) {
            return e;
        }
        if (e.type().is_vector()) {
            widths_.insert(e.type().lanes());
        }
        const bool crosses_lanes =
            e.as<Shuffle>() || e.as<VectorReduce>() || (e.as<Reinterpret>() && !is_elementwise(e));
        // A later start would round the lanes of a float ramp differently.
        independent_ &= !crosses_lanes && !(e.as<Ramp>() && e.type().is_float());
        return mutate_operands(e);
    }

    Expr visit(const Call *op) override {
        if (op->is_intrinsic({Call::require, Call::unreachable})) {
            checks_++;
            vector_checks_ += op->type.is_vector() ? 1 : 0;
            message_shows_lane_ |=
                op->args.size() == 3 && without_broadcast(op->args[2]).type().is_vector();
        }
        // A thread that stopped would drop the pieces that it has been dealt from others.
        independent_ &= effect_of(op) != Effect::Exit;
        return Mutator::visit(op);
    }

    Stmt visit(const AssertStmt *op) override {
        checks_++;
        independent_ &= op->condition.type().is_scalar();
        return Mutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        const auto *ramp = op->index.as<Ramp>();
        const DeviceBuffer *buffer = memory_.find_buffer(op->name);
        independent_ &= ramp && is_const_one(ramp->stride) && buffer && !buffer->read;

        // Two stores of a thread may overlap, and their pieces then go to different threads. That
        // loses their order, which matters unless both store the same value, as in a pure stage.
        const bool is_first = stored_.insert(op->name).second && !is_in_serial_loop_;
        independent_ &= is_first || is_pure_stage_;

        const int bytes = op->value.type().bytes();
        element_bytes_ = element_bytes_ == 0 ? bytes : std::min(element_bytes_, bytes);
        return Mutator::visit(op);
    }

    Stmt visit(const IfThenElse *op) override {
        mutate(op->condition);
        std::set<std::string> before = stored_;
        mutate(op->then_case);
        std::swap(before, stored_);
        mutate(op->else_case);
        stored_.merge(before);
        return op;
    }

    Stmt visit(const For *op) override {
        const ScopedValue<bool> serial(is_in_serial_loop_,
                                       is_in_serial_loop_ || !is_gpu(op->for_type));
        return Mutator::visit(op);
    }

    Stmt visit(const Allocate *op) override {
        independent_ = false;
        return op;
    }

    Stmt visit(const Atomic *op) override {
        independent_ = false;
        return op;
    }

    KernelMemory memory_;
    bool is_pure_stage_;
    std::set<int> widths_;
    std::set<std::string> stored_;  // on the way to the statement being visited
    bool is_in_serial_loop_ = false;
    int element_bytes_ = 0;
    int checks_ = 0;
    int vector_checks_ = 0;
    bool message_shows_lane_ = false;
    bool independent_ = true;
};

/// Keeps `lanes` lanes of each vector, from the run-time lane `first` on.
class TakePiece : public Mutator {
public:
    TakePiece(Expr first, int lanes) : first_(std::move(first)), lanes_(lanes) {}

    using Mutator::mutate;
    Expr mutate(const Expr &e) override {
        if (e.type().is_scalar() || !is_elementwise(e)) {
            return mutate_operands(e);
        }
        std::vector<Expr> operands = operands_of(e);
        for (Expr &operand : operands) {
            operand = mutate(operand);
        }
        return with_operands(e, operands, lanes_);
    }

private:
    using Mutator::visit;

    Expr visit(const Variable *op) override {
        return op->type.is_scalar() ? op : Variable::make(op->type.with_lanes(lanes_), op->name);
    }

    Expr visit(const Broadcast *op) override { return Broadcast::make(op->value, lanes_); }

    Expr visit(const Ramp *op) override {
        const Expr steps = cast(op->stride.type(), first_);
        return Ramp::make(op->base + (is_const_one(op->stride) ? steps : steps * op->stride),
                          op->stride, lanes_);
    }

    Expr visit(const Load *op) override {
        const Expr index = mutate(op->index);
        return make_load(op, op->type, index, mutate(op->predicate));
    }

    Stmt visit(const Store *op) override {
        return make_store(op, mutate(op->value), mutate(op->index), mutate(op->predicate));
    }

    Expr first_;
    int lanes_;
};

bool defines_all_its_vectors(const Stmt &body) {
    Closure closure;
    closure.include(body);
    return std::none_of(closure.vars.begin(), closure.vars.end(),
                        [](const auto &variable) { return variable.second.is_vector(); });
}

}  // namespace

Stmt coalesce_wide_threads(const Stmt &kernel) {
    const For *threads = find_kernel_loops(kernel).threads[0];
    const LaneSurvey survey(kernel.as<For>());
    if (!threads || !is_const(extent_of(threads)) || !survey.lanes_are_independent()) {
        return kernel;
    }
    const int piece_lanes = widest_access / survey.element_bytes();
    const int pieces = survey.lanes() / piece_lanes;
    if (pieces < 2 || pieces > most_pieces || survey.lanes() % piece_lanes != 0 ||
        !defines_all_its_vectors(threads->body)) {
        return kernel;
    }

    std::vector<Stmt> turns;
    for (int turn = 0; turn < pieces; turn++) {
        Bindings lets;
        const Expr piece = lets.bind(
            Variable::make(Int(32), threads->name) + simplify(extent_of(threads) * turn), "piece");
        const Expr owner = lets.bind(piece / pieces, "owner");
        const Expr first = lets.bind(piece % pieces * piece_lanes, "first_lane");
        turns.push_back(lets.wrap(
            TakePiece(first, piece_lanes).apply(substitute(threads->name, owner, threads->body))));
    }
    return rewrite_kernels(
        kernel, [&](const For *loop) { return loop == threads; },
        [&](const For *loop) { return with_body(loop, Block::make(turns)); });
}

}  // namespace lanewise
