#include "memory/lower_memory.h"

#include "ir/expressions.h"
#include "memory/array_access.h"

namespace lanewise {
namespace {

class LowerMemory : public AddressTracker {
public:
    LowerMemory(const Stmt &kernel, const Target &target, const std::vector<LowBits> &words)
        : AddressTracker(words), target_(target), shared_(shared_layouts(kernel, target, words)) {}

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
        return Allocate::make(op->name, layout.word.with_lanes(layout.words_in(layout.widest)),
                              op->memory_type, {cells}, op->condition,
                              visited.as<Allocate>()->body);
    }

    Expr visit(const Load *op) override {
        const Layout layout = layout_of(op->name, op->type);
        Bindings lets;
        const Expr predicate = lets.bind(mutate(op->predicate));
        std::vector<Expr> parts;
        for (const Cluster &cluster : clusters_of(op->index, op->predicate, lets)) {
            Bindings own_lets;
            ArrayAccess array(op->name, op->image, op->param, layout, own_lets);
            const Expr value = array.load(cluster, graph()[cluster.bits]);
            parts.push_back(own_lets.wrap(value));
            if (!is_const_one(predicate)) {
                parts.back() = if_then_else(lane_of(predicate, cluster.first_lane), parts.back(),
                                            make_zero(value.type()));
            }
        }
        return lets.wrap(concat(parts));
    }

    Stmt visit(const Store *op) override {
        const Layout layout = layout_of(op->name, op->value.type());
        Bindings lets;
        const Expr predicate = lets.bind(mutate(op->predicate));
        const Expr values = lets.bind(mutate(op->value), op->name);
        std::vector<Stmt> parts;
        for (const Cluster &cluster : clusters_of(op->index, op->predicate, lets)) {
            Bindings own_lets;
            ArrayAccess array(op->name, {}, op->param, layout, own_lets);
            const Stmt store = array.store(cluster, graph()[cluster.bits], values);
            parts.push_back(own_lets.wrap(store));
            if (!is_const_one(predicate)) {
                parts.back() =
                    IfThenElse::make(lane_of(predicate, cluster.first_lane), parts.back());
            }
        }
        return lets.wrap(Block::make(parts));
    }

    /// A compare-and-swap loop on an element becomes one on the integer word that holds it.
    Stmt visit(const Atomic *op) override {
        const auto *found = op->body.as<LetStmt>();
        const auto *load = found->value.as<Load>();
        const Layout layout = layout_of(load->name, load->type);
        Bindings outside, inside;
        ArrayAccess array(load->name, load->image, load->param, layout, outside);
        const ArrayAccess::Field field = array.field_at(outside.bind(mutate(load->index)));

        const Expr word = inside.bind(array.load_word(field), "found");
        inside.append({found->name, array.extract(field, word)});
        Stmt rest = found->body;
        for (; const auto *let = rest.as<LetStmt>(); rest = let->body) {
            inside.append({let->name, mutate(let->value)});
        }
        const Expr updated = array.insert(field, word, mutate(rest.as<Store>()->value));
        return outside.wrap(
            Atomic::make(op->producer_name, "", inside.wrap(array.store_word(field, updated))));
    }

    const Target &target_;
    std::map<const Allocate *, Layout> shared_;
};

}  // namespace

Stmt lower_memory(const Stmt &kernel, const Target &target, const std::vector<WordFacts> &words,
                  const Assumptions &assumptions) {
    return LowerMemory(kernel, target, known_low_bits(words, assumptions)).mutate(kernel);
}

}  // namespace lanewise
