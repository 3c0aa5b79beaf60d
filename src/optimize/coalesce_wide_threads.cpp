#include "optimize/coalesce_wide_threads.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"
#include "memory/addresses.h"

#include <set>

namespace lanewise {
namespace {

// Past this, the copies of the body cost more to compile than they are likely to save.
constexpr int most_pieces = 32;

/// Finds out whether each lane of a kernel could as well be a thread of its own.
class LaneSurvey : public IRGraphVisitor {
public:
    explicit LaneSurvey(const Stmt &kernel) : memory_(find_kernel_memory(kernel)) {
        kernel.accept(this);
    }

    bool lanes_are_independent() const {
        return independent_ && !memory_.has_barriers && widths_.size() == 1 && element_bytes_ > 0;
    }
    int lanes() const { return *widths_.begin(); }

    /// Of the narrowest type that is stored.
    int element_bytes() const { return element_bytes_; }

private:
    using IRGraphVisitor::include;
    using IRGraphVisitor::visit;

    void include(const Expr &e) override {
        if (e.type().is_vector()) {
            widths_.insert(e.type().lanes());
        }
        const bool crosses_lanes =
            e.as<Shuffle>() || e.as<VectorReduce>() || (e.as<Reinterpret>() && !is_elementwise(e));
        independent_ &= !crosses_lanes;
        IRGraphVisitor::include(e);
    }

    void visit(const Store *op) override {
        const auto *ramp = op->index.as<Ramp>();
        const DeviceBuffer *buffer = memory_.find_buffer(op->name);
        independent_ &= ramp && is_const_one(ramp->stride) && buffer && !buffer->read;
        const int bytes = op->value.type().bytes();
        element_bytes_ = element_bytes_ == 0 ? bytes : std::min(element_bytes_, bytes);
        IRGraphVisitor::visit(op);
    }

    void visit(const Allocate * /*op*/) override { independent_ = false; }
    void visit(const Atomic * /*op*/) override { independent_ = false; }

    KernelMemory memory_;
    std::set<int> widths_;
    int element_bytes_ = 0;
    bool independent_ = true;
};

/// Keeps `lanes` lanes of each vector, from the run-time lane `first` on.
class TakePiece : public IRMutator {
public:
    TakePiece(Expr first, int lanes) : first_(std::move(first)), lanes_(lanes) {}

    using IRMutator::mutate;
    Expr mutate(const Expr &e) override {
        if (e.type().is_scalar() || !is_elementwise(e)) {
            return IRMutator::mutate(e);
        }
        std::vector<Expr> operands = operands_of(e);
        for (Expr &operand : operands) {
            operand = mutate(operand);
        }
        return with_operands(e, operands, lanes_);
    }

private:
    using IRMutator::visit;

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
        return Load::make(op->type.with_lanes(index.type().lanes()), op->name, index, op->image,
                          op->param, mutate(op->predicate), {});
    }

    Stmt visit(const Store *op) override {
        return Store::make(op->name, mutate(op->value), mutate(op->index), op->param,
                           mutate(op->predicate), {});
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
    const LaneSurvey survey(kernel);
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
            TakePiece(first, piece_lanes).mutate(substitute(threads->name, owner, threads->body))));
    }
    return rewrite_kernels(
        kernel, [&](const For *loop) { return loop == threads; },
        [&](const For *loop) {
            return For::make(loop->name, loop->min, extent_of(loop), loop->for_type,
                             loop->partition_policy, loop->device_api, Block::make(turns));
        });
}

}  // namespace lanewise
