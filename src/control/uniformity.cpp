#include "control/uniformity.h"

#include "control/control_statements.h"
#include "control/votes.h"
#include "ir/effects.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

class Analysis {
public:
    Analysis(const Stmt &kernel, const ControlFeatures &features, Uniformity::Among among)
        : memory_(find_kernel_memory(kernel)), among_(among),
          trusts_memory_(features.barriers_may_depend_on_memory) {}

    void analyze(const Stmt &s) {
        record(s).control = record(s).control ? record(s).control : control_;
        if (const auto *let = s.as<LetStmt>()) {
            analyze_let(let);
        } else if (const auto *branch = s.as<IfThenElse>()) {
            const Cause cause = note(record(s).value, branch->condition);
            analyze_inside(s, cause);
        } else if (const auto *loop = s.as<For>()) {
            analyze_loop(loop);
        } else if (is_barrier(s)) {
            no_store_since_barrier_ = true;
        } else {
            analyze_children(s);
            if (writes_shared(s)) {
                no_store_since_barrier_ = false;
            }
        }
    }

    std::unordered_map<const IRNode *, Uniformity::Facts> facts;

private:
    Uniformity::Facts &record(const Stmt &s) { return facts[s.get()]; }

    bool is_shared(const std::string &buffer) const {
        return buffer == vote_buffer ||
               std::any_of(memory_.shared.begin(), memory_.shared.end(),
                           [&](const Allocate *allocate) { return allocate->name == buffer; });
    }

    bool updates_shared(const Expr &e) const {
        return any_node(e, [&](const Expr &node) {
            const std::string *buffer = node.as<Call>() ? atomic_buffer(node.as<Call>()) : nullptr;
            return buffer && is_shared(*buffer);
        });
    }

    bool writes_shared(const Stmt &s) const {
        if (const auto *store = s.as<Store>()) {
            return is_shared(store->name) || updates_shared(store->value);
        }
        return s.as<Evaluate>() && updates_shared(s.as<Evaluate>()->value);
    }

    Cause note(Cause &fact, const Expr &e, bool is_vote = false) {
        Cause cause = cause_of(e, is_vote);
        if (!fact) {
            fact = cause;
        }
        return cause;
    }

    void analyze_children(const Stmt &s) {
        map_children(s, [&](const Stmt &child) {
            analyze(child);
            return child;
        });
    }

    void analyze_let(const LetStmt *op) {
        const auto *block = op->body.as<Block>();
        const bool is_vote = no_store_since_barrier_ && is_barrier(block ? block->first : op->body);
        const ScopedBinding<Cause> binding(variables_, op->name,
                                           note(record(op).value, op->value, is_vote));
        analyze(op->body);
    }

    void analyze_loop(const For *op) {
        if (is_gpu(op->for_type)) {
            Cause cause;
            const bool is_compared = among_ == Uniformity::Among::Row
                                         ? ends_with(op->name, gpu_thread_name(0))
                                         : op->for_type != ForType::GPUBlock;
            if (is_compared && !is_const_one(extent_of(op))) {
                cause = "the thread id " + op->name;
            }
            const ScopedBinding<Cause> binding(variables_, op->name, cause);
            analyze(op->body);
            return;
        }
        const Cause extent = note(record(op).value, extent_of(op));
        const ScopedBinding<Cause> binding(variables_, op->name,
                                           note(record(op).loop_min, op->min));
        analyze_inside(op, extent);
    }

    /// For the bodies of a branch or loop, which may run in any number.
    void analyze_inside(const Stmt &s, const Cause &cause) {
        const ScopedValue<std::optional<Divergence>> control(
            control_, cause && !control_ ? Divergence{s, *cause} : control_);
        const bool before = no_store_since_barrier_;
        bool after = before;
        map_children(s, [&](const Stmt &child) {
            no_store_since_barrier_ = before && !s.as<For>();
            analyze(child);
            after = after && no_store_since_barrier_;
            return child;
        });
        no_store_since_barrier_ = after;
    }

    Cause cause_of_load(const std::string &buffer, bool is_vote) const {
        if (!trusts_memory_) {
            return fmt::format("a load from {}, which this API never takes to be uniform", buffer);
        }
        if (const DeviceBuffer *device = memory_.find_buffer(buffer);
            device && buffer != vote_buffer) {
            return device->written ? fmt::format("a load from {}, which the kernel writes", buffer)
                                   : Cause();
        }
        if (!is_shared(buffer)) {
            return fmt::format("a load from {}, of which each thread has its own", buffer);
        }
        return is_vote ? Cause() : fmt::format("a load from the shared memory {}", buffer);
    }

    /// A Let's variable needs no cause of its own, since its value is searched too.
    Cause cause_of(const Expr &e, bool is_vote) {
        Cause cause;
        any_node(e, [&](const Expr &node) {
            const auto *call = node.as<Call>();
            if (const auto *variable = node.as<Variable>()) {
                const Cause *known = variables_.find(variable->name);
                cause = known ? *known : Cause();
            } else if (as_intrinsic(node, Intrinsic::ThreadInSubgroup) ||
                       as_intrinsic(node, Intrinsic::SubgroupInBlock)) {
                cause = "the thread's place among the subgroups";
            } else if (has_own_side_effect(node)) {
                cause = "the result of " + call->name;
            } else if (control_ && is_hazardous(node)) {
                cause = control_->cause;
            } else if (const auto *load = node.as<Load>()) {
                cause = cause_of_load(load->name, is_vote);
            }
            return cause.has_value();
        });
        if (cause && updates_shared(e)) {
            no_store_since_barrier_ = false;
        }
        return cause;
    }

    KernelMemory memory_;
    Uniformity::Among among_;
    bool trusts_memory_;
    Scope<Cause> variables_;
    std::optional<Divergence> control_;
    bool no_store_since_barrier_ = false;
};

}  // namespace

Uniformity::Uniformity(const Stmt &kernel, const ControlFeatures &features, Among among)
    : kernel_(kernel) {
    Analysis analysis(kernel, features, among);
    analysis.analyze(kernel);
    facts_ = std::move(analysis.facts);
}

std::optional<DivergentBarrier> find_divergent_barrier(const Stmt &s,
                                                       const Uniformity &uniformity) {
    std::optional<DivergentBarrier> found;
    Contains has_barrier(is_collective_statement);
    find_statement(s, [&](const Stmt &node) {
        const Uniformity::Facts &facts = uniformity.of(node);
        const Cause &cause = facts.value ? facts.value : facts.loop_min;
        if (cause && !node.as<LetStmt>() && has_barrier(node)) {
            found = {find_statement(node, is_collective_statement), {node, *cause}};
        }
        return found.has_value();
    });
    return found;
}

std::string describe(const DivergentBarrier &found) {
    const auto &[barrier, divergence] = found;
    const auto *loop = divergence.branch.as<For>();
    const std::string branch =
        loop ? fmt::format("for ({}, {}, {})", loop->name, loop->min, extent_of(loop))
             : fmt::format("if ({})", divergence.branch.as<IfThenElse>()->condition);
    return fmt::format("  the barrier:      {}\n  is under:         {}\n  which depends on: {}\n",
                       expressions_of(barrier)[0], branch, divergence.cause);
}

}  // namespace lanewise
