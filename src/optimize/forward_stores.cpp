#include "optimize/forward_stores.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/unique_names.h"
#include "optimize/polynomials.h"

namespace lanewise {
namespace {

class StoreForwarder : public DeviceCodeMutator {
public:
    explicit StoreForwarder(const KernelMemory &memory) : memory_(memory) {}

    bool has_forwarded() const { return has_forwarded_; }

    using DeviceCodeMutator::mutate;

    /// Takes `s` as straight-line code.
    Stmt mutate(const Stmt &s) override {
        if (!s.defined()) {
            return s;
        }
        const ScopedValue<LatestStores> outer(latest_, {});
        std::vector<Step> steps;
        for (const Step &step : steps_of(s)) {
            if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
                forget_if(has_side_effects(let->value));
                steps.emplace_back(Bindings::Binding{let->name, mutate(let->value)});
                indices_.variables.push(let->name, indices_.of(let->value));
            } else if (const auto *store = std::get<Stmt>(step).as<Store>()) {
                append(store, steps);
            } else {
                forget_if(true);
                const Stmt &other = std::get<Stmt>(step);
                steps.emplace_back(other.as<Atomic>() ? other : mutate_parts(other));
            }
        }
        return assemble(steps);
    }

private:
    using DeviceCodeMutator::visit;

    /// The type, the index of the first lane and the stride.
    using Address = std::tuple<Type, Polynomial, Polynomial>;

    struct LatestStore {
        Address address;
        Expr value;
        size_t step;
        bool is_needed;  // whether a load of another address may have seen it
    };
    using LatestStores = std::map<std::string, LatestStore>;

    void forget_if(bool condition) {
        if (condition) {
            latest_.clear();
        }
    }

    /// Empty unless the lanes are known to be distinct elements, and all accessed.
    std::optional<Address> address_of(Type type, const Expr &index, const Expr &predicate) {
        const auto *ramp = index.as<Ramp>();
        const Expr &first = ramp ? ramp->base : index;
        if (!is_const_one(predicate) || first.type().is_vector() ||
            (ramp && as_const_int(ramp->stride).value_or(0) == 0)) {
            return std::nullopt;
        }
        return Address{type, indices_.of(first), ramp ? indices_.of(ramp->stride) : Polynomial()};
    }

    void append(const Store *op, std::vector<Step> &steps) {
        forget_if(any_expression(op, has_own_side_effect));
        const Stmt mutated = DeviceCodeMutator::visit(op);
        const auto *store = mutated.as<Store>();
        const DeviceBuffer *buffer = memory_.find_buffer(op->name);
        const std::optional<Address> address =
            address_of(op->value.type(), op->index, op->predicate);
        const auto earlier = latest_.extract(op->name);
        if (!address || !buffer || !buffer->read) {
            steps.emplace_back(mutated);
            return;
        }
        if (earlier && earlier.mapped().address == *address && !earlier.mapped().is_needed) {
            steps[earlier.mapped().step] = Evaluate::make(0);
        }
        const std::string name = fresh_name(op->name);
        const Expr value = Variable::make(op->value.type(), name);
        steps.emplace_back(Bindings::Binding{name, store->value});
        latest_[op->name] = {*address, value, steps.size(), false};
        steps.emplace_back(make_store(op, value, store->index, {}, op->alignment));
    }

    Expr visit(const Load *op) override {
        if (const auto latest = latest_.find(op->name); latest != latest_.end()) {
            if (address_of(op->type, op->index, op->predicate) == latest->second.address) {
                has_forwarded_ = true;
                return latest->second.value;
            }
            latest->second.is_needed = true;
        }
        return DeviceCodeMutator::visit(op);
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        indices_.variables.push(name, indices_.of(value));
    }

    Stmt visit(const For *op) override {
        const ScopedBinding<Polynomial> variable(indices_.variables, op->name, indices_.unknown());
        return DeviceCodeMutator::visit(op);
    }

    const KernelMemory &memory_;
    Polynomials indices_;  // Names are unique, so a let need never be forgotten.
    LatestStores latest_;
    bool has_forwarded_ = false;
};

}  // namespace

Stmt forward_stores(const Stmt &kernel) {
    const KernelMemory memory = find_kernel_memory(kernel);
    const auto is_updated = [](const DeviceBuffer &buffer) {
        return buffer.read && buffer.written;
    };
    if (std::none_of(memory.buffers.begin(), memory.buffers.end(), is_updated)) {
        return kernel;
    }
    StoreForwarder forwarder(memory);
    const Stmt forwarded = forwarder.apply(with_unique_names(kernel));
    return forwarder.has_forwarded() ? forwarded : kernel;
}

}  // namespace lanewise
