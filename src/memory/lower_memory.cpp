#include "memory/lower_memory.h"

#include "device/profile.h"
#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/nodes.h"
#include "ir/subwords.h"
#include "memory/array_access.h"
#include "memory/realigned_store.h"

namespace lanewise {
namespace {

class LowerMemory : public AddressTracker {
public:
    LowerMemory(const Stmt &kernel, const DeviceProfile &device, const std::vector<LowBits> &words,
                AccessLog *log)
        : AddressTracker(words), device_(device), shared_(shared_layouts(kernel, device, words)),
          log_(log) {
        if (device.has_subgroup_shuffles) {
            shared_with_neighbours_ = buffers_written_once(kernel);
        }
    }

private:
    using AddressTracker::visit;

    Layout layout_of(const Allocate *allocation) const {
        const auto shared = shared_.find(allocation);
        return shared != shared_.end() ? shared->second : private_layout(allocation->type);
    }

    Layout layout_of(const std::string &buffer, Type accessed) const {
        const Allocate *allocation = allocation_of(buffer);
        return allocation ? layout_of(allocation) : device_layout(accessed.element_of(), device_);
    }

    Stmt visit(const Allocate *op) override {
        Stmt visited = AddressTracker::visit(op);
        if (MatrixArray::match(op)) {
            return visited;
        }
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
            const Expr value =
                array.load(cluster, graph()[cluster.bits],
                           device_.has_subgroup_shuffles && !allocation_of(op->name));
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
        std::vector<Stmt> parts, usual;
        const std::vector<Cluster> clusters = clusters_of(op->index, op->predicate, lets);
        for (const Cluster &cluster : clusters) {
            Bindings own_lets;
            ArrayAccess array(op, layout, own_lets);
            const ArrayAccess::Stores stores =
                array.store(cluster, graph()[cluster.bits], values,
                            shared_with_neighbours_.count(op->name) != 0);
            parts.push_back(own_lets.wrap(stores.all));
            usual.push_back(stores.usual);
            if (!is_const_one(predicate)) {
                parts.back() =
                    IfThenElse::make(lane_of(predicate, cluster.first_lane), parts.back());
            }
        }
        logged(op, MemoryAccess::Kind::Store, op->value.type(), clusters, Block::make(usual));
        return lets.wrap(Block::make(parts));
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
        if (intrinsic_of(op) == Intrinsic::MatrixLoad ||
            intrinsic_of(op) == Intrinsic::MatrixStore) {
            // The index and the stride now count the array's cells.
            std::vector<Expr> args = result.as<Call>()->args;
            const int cell = layout_of(allocation_of(args[2].as<StringImm>()->value)).widest;
            args[3] = divided_by(args[3], cell);
            args[4] = divided_by(args[4], cell);
            return with_operands(result, args, 1);
        }
        if (const std::string *buffer = atomic_buffer(op); buffer && log_) {
            log_->add_atomic(*buffer, op->type, op->type);
        }
        return result;
    }

    /// A compare-and-swap loop on an element becomes one on the integer word that holds it.
    Stmt visit(const Atomic *op) override {
        const CompareAndSwapLoop original = CompareAndSwapLoop::match(op).value();
        const Load *load = original.load();
        const Layout layout = layout_of(load->name, load->type);
        Bindings outside;
        const Field field =
            ArrayAccess(load, layout, outside).field_at(outside.bind(mutate(load->index)));

        CompareAndSwapLoop loop{original.func, original.old_name, load, {}, {}};
        for (const auto &[name, value] : original.lets.list()) {
            loop.lets.append({name, mutate(value)});
        }
        loop.desired = mutate(original.desired);
        if (log_) {
            log_->add_atomic(load->name, load->type, field.word);
        }
        return outside.wrap(field.swap_word(loop).make());
    }

    const DeviceProfile &device_;
    std::map<const Allocate *, Layout> shared_;
    std::set<std::string> shared_with_neighbours_;
    AccessLog *log_;
};

}  // namespace

Stmt lower_memory(const Stmt &kernel, const DeviceProfile &device,
                  const std::vector<ArgumentFacts> &words, const Assumptions &assumptions,
                  AccessLog *log) {
    return LowerMemory(kernel, device, known_low_bits(words, assumptions), log).apply(kernel);
}

}  // namespace lanewise
