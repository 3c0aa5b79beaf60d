#include "optimize/remove_needless_barriers.h"

#include "control/checks_to_traps.h"
#include "ir/access_ranges.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/statements.h"
#include "ir/unique_names.h"

#include <algorithm>
#include <numeric>

namespace lanewise {
namespace {

// Past this many comparisons of two accesses, the remaining barriers stay.
constexpr int64_t most_compared_pairs = 20'000'000;

constexpr int both_fences = Barrier::Device | Barrier::Shared;

/// The order in which a kernel's accesses and barriers may follow each other.
class BarrierGraph {
public:
    BarrierGraph(const Stmt &kernel, const std::set<std::string> &pure_funcs)
        : ranges_(kernel), pure_funcs_(pure_funcs) {
        const KernelMemory memory = find_kernel_memory(kernel);
        for (const DeviceBuffer &buffer : memory.buffers) {
            if (buffer.written) {
                fence_of_[buffer.name] = Barrier::Device;
            }
        }
        for (const Allocate *array : memory.shared) {
            fence_of_[array->name] = Barrier::Shared;
        }
        // A thread that has failed a check hands its neighbours values that it never computed,
        // unless a barrier stops them first.
        if (has_checks_or_exits(kernel)) {
            for_each_expression(kernel, [&](const Expr &e) {
                if (as_intrinsic(e, Intrinsic::Exchange)) {
                    for_each_node(e, [&](const Expr &node) {
                        if (const auto *load = node.as<Load>()) {
                            fence_of_.emplace(load->name, Barrier::Shared);
                        }
                    });
                }
            });
        }
        add(kernel);
    }

    /// For each barrier, in the order of the text, the kinds of memory that it has to order. Those
    /// that order none are taken to be gone when the others are judged. The innermost loops come
    /// first, so that a barrier that is needed stays outside them.
    std::vector<int> needed_fences() {
        std::vector<size_t> barriers;
        for (size_t i = 0; i < nodes_.size(); i++) {
            if (nodes_[i].is_barrier) {
                barriers.push_back(i);
            }
        }
        std::vector<size_t> order(barriers.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
            return nodes_[barriers[a]].loops_around > nodes_[barriers[b]].loops_around;
        });
        std::vector<int> fences(barriers.size());
        for (const size_t i : order) {
            fences[i] = conflicts(barriers[i]);
            nodes_[barriers[i]].is_barrier = fences[i] != 0;
        }
        return fences;
    }

private:
    struct Access {
        enum Kind { Read, Write, Atomic, Unknown };
        Kind kind;
        const AccessRanges::Access *where;
        size_t node = 0;
    };

    struct Node {
        bool is_barrier = false;
        int loops_around = 0;
        const IRNode *pure_stage =
            nullptr;  // the innermost `produce` around it, if its Func is pure
        std::vector<Access> accesses;
        std::vector<size_t> before, after;
    };

    /// Appends a node that follows the last.
    size_t start_node() {
        nodes_.push_back({false, loops_around_, pure_stage_, {}, {}, {}});
        link(nodes_.size() - 2, nodes_.size() - 1);
        return nodes_.size() - 1;
    }

    void link(size_t from, size_t to) {
        nodes_[from].after.push_back(to);
        nodes_[to].before.push_back(from);
    }

    void add_access(Access::Kind kind, const IRNode *node, const std::string &buffer) {
        if (fence_of_.count(buffer) != 0) {
            const bool is_atomic = updated_.count(buffer) != 0;
            nodes_.back().accesses.push_back(
                {is_atomic ? Access::Atomic : kind, &ranges_.of(node), nodes_.size() - 1});
        }
    }

    void add_own_accesses(const Stmt &s) {
        const auto *loop = s.as<For>();
        if (s.as<Allocate>() || (loop && is_gpu(loop->for_type))) {
            return;
        }
        for (const Expr &e : expressions_of(s)) {
            for_each_node(e, [&](const Expr &node) {
                if (const auto *load = node.as<Load>()) {
                    add_access(Access::Read, load, load->name);
                } else if (const auto *call = node.as<Call>();
                           call && touches_unseen_memory(call)) {
                    nodes_.back().accesses.push_back({Access::Unknown, nullptr});
                }
            });
        }
        if (const auto *store = s.as<Store>()) {
            add_access(Access::Write, store, store->name);
        }
    }

    static bool touches_unseen_memory(const Call *call) {
        return effect_of(call) == Effect::AtomicAccess || effect_of(call) == Effect::MatrixAccess ||
               call->is_intrinsic({Call::image_load, Call::image_store});
    }

    /// A thread may skip any body. The arms of a branch that parts the threads run one after the
    /// other.
    void add(const Stmt &whole) {
        for (const Step &step : steps_of(whole)) {
            if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
                add_own_accesses(Evaluate::make(let->value));
                continue;
            }
            const Stmt &s = std::get<Stmt>(step);
            if (is_barrier(s)) {
                nodes_[start_node()].is_barrier = true;
                start_node();
                continue;
            }
            add_own_accesses(s);
            const ScopedValue<std::set<std::string>> updated(updated_, updated_by(s));
            const auto *loop = s.as<For>();
            const bool repeats = loop && !is_gpu(loop->for_type);
            for (const Stmt &child : children_of(s)) {
                if (repeats || s.as<IfThenElse>()) {
                    add_optional(child, repeats);
                } else if (const auto *stage = s.as<ProducerConsumer>();
                           stage && stage->is_producer) {
                    add_stage(stage);
                } else {
                    add(child);
                }
            }
        }
    }

    void add_optional(const Stmt &body, bool repeats) {
        const size_t entry = nodes_.size() - 1, first = start_node();
        const ScopedValue<int> depth(loops_around_, loops_around_ + (repeats ? 1 : 0));
        add(body);
        if (repeats) {
            link(nodes_.size() - 1, first);
        }
        link(entry, start_node());
    }

    void add_stage(const ProducerConsumer *stage) {
        const IRNode *outer =
            std::exchange(pure_stage_, pure_funcs_.count(stage->name) != 0 ? stage : nullptr);
        start_node();
        add(stage->body);
        pure_stage_ = outer;
        start_node();
    }

    std::set<std::string> updated_by(const Stmt &s) const {
        std::set<std::string> buffers = updated_;
        if (s.as<Atomic>()) {
            for_each_statement(s, [&](const Stmt &inner) {
                if (const auto *store = inner.as<Store>()) {
                    buffers.insert(store->name);
                }
            });
        }
        return buffers;
    }

    std::vector<Access> reachable(size_t barrier, std::vector<size_t> Node::*direction) {
        std::vector<Access> accesses;
        std::vector<bool> is_seen(nodes_.size());
        for (std::vector<size_t> pending = nodes_[barrier].*direction; !pending.empty();) {
            const size_t next = pending.back();
            pending.pop_back();
            const Node &node = nodes_[next];
            if (!node.is_barrier && !is_seen[next]) {
                is_seen[next] = true;
                accesses.insert(accesses.end(), node.accesses.begin(), node.accesses.end());
                pending.insert(pending.end(), (node.*direction).begin(), (node.*direction).end());
            }
        }
        return accesses;
    }

    int conflicts(size_t barrier) {
        const std::vector<Access> before = reachable(barrier, &Node::before),
                                  after = reachable(barrier, &Node::after);
        const IRNode *stage = nodes_[barrier].pure_stage;
        const auto store_the_same = [&](const Access &a, const Access &b) {
            return stage && a.node < barrier && barrier < b.node &&
                   nodes_[a.node].pure_stage == stage && nodes_[b.node].pure_stage == stage;
        };
        comparisons_ += static_cast<int64_t>(before.size() * after.size());
        if (comparisons_ > most_compared_pairs) {
            return both_fences;
        }
        int fences = 0;
        for (const Access &a : before) {
            for (const Access &b : after) {
                if (a.kind == Access::Unknown || b.kind == Access::Unknown) {
                    return both_fences;
                }
                if ((a.kind != b.kind || (a.kind == Access::Write && !store_the_same(a, b))) &&
                    a.where->overlaps(*b.where)) {
                    fences |= fence_of_.at(a.where->buffer);
                }
            }
        }
        return fences;
    }

    AccessRanges ranges_;
    const std::set<std::string> &pure_funcs_;
    const IRNode *pure_stage_ = nullptr;
    int loops_around_ = 0;
    std::map<std::string, int> fence_of_;  // for the buffers that threads may share
    std::set<std::string> updated_;        // by the Atomic that is being added
    std::vector<Node> nodes_{1};
    int64_t comparisons_ = 0;
};

class BarrierRemover : public Mutator {
public:
    explicit BarrierRemover(std::vector<int> fences) : fences_(std::move(fences)) {}

    bool has_changed() const { return has_changed_; }

    using Mutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using Mutator::visit;

    Stmt visit(const Evaluate *op) override {
        const std::optional<Barrier> barrier = Barrier::match(op);
        if (!barrier) {
            return op;
        }
        const int needed = fences_.at(next_++);
        const int fences = barrier->fences & (needed | Barrier::Shared);
        has_changed_ = has_changed_ || needed == 0 || fences != barrier->fences;
        return needed == 0 ? Evaluate::make(0) : Barrier{fences}.make();
    }

    std::vector<int> fences_;
    size_t next_ = 0;
    bool has_changed_ = false;
};

}  // namespace

Stmt remove_needless_barriers(const Stmt &kernel, const std::set<std::string> &pure_funcs) {
    if (!find_statement(kernel, is_barrier).defined()) {
        return kernel;
    }
    const Stmt renamed = with_unique_names(kernel);
    BarrierRemover remover(BarrierGraph(renamed, pure_funcs).needed_fences());
    const Stmt result = remover.apply(renamed);
    return remover.has_changed() ? result : kernel;
}

}  // namespace lanewise
