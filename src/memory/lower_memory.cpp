#include "memory/lower_memory.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/nodes.h"
#include "memory/array_access.h"

namespace lanewise {
namespace {

class LowerMemory : public AddressTracker {
public:
    LowerMemory(const Stmt &kernel, const Target &target, const std::vector<LowBits> &words,
                AccessLog *log)
        : AddressTracker(words), target_(target), shared_(shared_layouts(kernel, target, words)),
          log_(log) {}

private:
    using AddressTracker::visit;

    Layout layout_of(const Allocate *allocation) const {
        const auto shared = shared_.find(allocation);
        return shared != shared_.end() ? shared->second : private_layout(allocation->type);
    }

    Layout layout_of(const std::string &buffer, Type accessed) const {
        const Allocate *allocation = allocation_of(buffer);
        return allocation ? layout_of(allocation) : device_layout(accessed.element_of(), target_);
    }

    Stmt visit(const Allocate *op) override {
        const Stmt visited = AddressTracker::visit(op);
        const Layout layout = layout_of(op);
        Expr elements = 1;
        for (const Expr &extent : op->extents) {
            elements *= extent;
        }
        // The size is the host's to compute, so Halide's simplifier may see it.
        const Expr cells = simplify((elements + (op->padding + layout.widest - 1)) / layout.widest);
        return make_array(op->name, layout.word.with_lanes(layout.words_in(layout.widest)),
                          op->memory_type, cells, visited.as<Allocate>()->body);
    }

    Expr visit(const Load *op) override {
        const Layout layout = layout_of(op->name, op->type);
        Bindings lets;
        const Expr predicate = lets.bind(mutate(op->predicate));
        std::vector<Expr> parts;
        const std::vector<Cluster> clusters = clusters_of(op->index, op->predicate, lets);
        for (const Cluster &cluster : clusters) {
            Bindings own_lets;
            ArrayAccess array(op, layout, own_lets);
            const Expr value = array.load(cluster, graph()[cluster.bits]);
            parts.push_back(own_lets.wrap(value));
            if (!is_const_one(predicate)) {
                parts.back() = if_then_else(lane_of(predicate, cluster.first_lane), parts.back(),
                                            make_zero(value.type()));
            }
        }
        return lets.wrap(logged(op, MemoryAccess::Kind::Load, op->type, clusters, concat(parts)));
    }

    Stmt visit(const Store *op) override {
        const Layout layout = layout_of(op->name, op->value.type());
        Bindings lets;
        const Expr predicate = lets.bind(mutate(op->predicate));
        const Expr values = lets.bind(mutate(op->value), op->name);
        std::vector<Stmt> parts;
        const std::vector<Cluster> clusters = clusters_of(op->index, op->predicate, lets);
        for (const Cluster &cluster : clusters) {
            Bindings own_lets;
            ArrayAccess array(op, layout, own_lets);
            const Stmt store = array.store(cluster, graph()[cluster.bits], values);
            parts.push_back(own_lets.wrap(store));
            if (!is_const_one(predicate)) {
                parts.back() =
                    IfThenElse::make(lane_of(predicate, cluster.first_lane), parts.back());
            }
        }
        return lets.wrap(
            logged(op, MemoryAccess::Kind::Store, op->value.type(), clusters, Block::make(parts)));
    }

    template <typename Access, typename Lowered>
    Lowered logged(const Access *op, MemoryAccess::Kind kind, Type type,
                   const std::vector<Cluster> &clusters, Lowered lowered) {
        if (log_) {
            log_->add({kind, op->name, type, allocation_of(op->name), layout_of(op->name, type),
                       grouping_of(op->index, op->predicate), clusters, graph()},
                      lowered);
        }
        return lowered;
    }

    Expr visit(const Call *op) override {
        Expr result = AddressTracker::visit(op);
        if (const std::string *buffer = atomic_buffer(op); buffer && log_) {
            log_->add_atomic(*buffer, op->type, op->type);
        }
        return result;
    }

    /// A compare-and-swap loop on an element becomes one on the integer word that holds it.
    Stmt visit(const Atomic *op) override {
        const auto *found = op->body.as<LetStmt>();
        const auto *load = found->value.as<Load>();
        const Layout layout = layout_of(load->name, load->type);
        Bindings outside, inside;
        ArrayAccess array(load, layout, outside);
        const ArrayAccess::Field field = array.field_at(outside.bind(mutate(load->index)));

        const Expr word = inside.bind(array.load_word(field), "found");
        inside.append({found->name, array.extract(field, word)});
        Stmt rest = found->body;
        for (; const auto *let = rest.as<LetStmt>(); rest = let->body) {
            inside.append({let->name, mutate(let->value)});
        }
        const Expr updated = array.insert(field, word, mutate(rest.as<Store>()->value));
        if (log_) {
            log_->add_atomic(load->name, load->type, field.word);
        }
        return outside.wrap(
            Atomic::make(op->producer_name, "", inside.wrap(array.store_word(field, updated))));
    }

    const Target &target_;
    std::map<const Allocate *, Layout> shared_;
    AccessLog *log_;
};

}  // namespace

Stmt lower_memory(const Stmt &kernel, const Target &target, const std::vector<WordFacts> &words,
                  const Assumptions &assumptions, AccessLog *log) {
    return LowerMemory(kernel, target, known_low_bits(words, assumptions), log).apply(kernel);
}

}  // namespace lanewise
