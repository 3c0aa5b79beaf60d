#include "optimize/reuse_loads.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/statements.h"
#include "optimize/polynomials.h"

namespace lanewise {
namespace {

/// Runs twice: once to find the loads that are repeated, and once to give those a let.
class ReuseLoads : public DeviceCodeMutator {
public:
    ReuseLoads(const KernelMemory &memory, std::set<int> &repeated)
        : memory_(memory), repeated_(repeated) {}

    using DeviceCodeMutator::mutate;

    /// Takes `s` as straight-line code. What it loads is forgotten at its end.
    Stmt mutate(const Stmt &s) override {
        if (!s.defined()) {
            return s;
        }
        std::vector<Step> steps;
        const ScopedValue<std::vector<Step> *> region(steps_, &steps);
        const size_t known = history_.size();
        for (const Step &step : steps_of(s)) {
            append(step);
        }
        for (; history_.size() > known; history_.pop_back()) {
            loaded_.erase(history_.back());
        }
        return assemble(steps);
    }

private:
    using DeviceCodeMutator::visit;

    /// The buffer, the type, the index of the first lane and the stride.
    using Address = std::tuple<std::string, Type, Polynomial, Polynomial>;

    struct Loaded {
        int number;
        Expr value;
    };

    void append(const Step &step) {
        if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
            const ScopedValue<bool> eager(may_hoist_, true);
            Expr value = mutate(let->value);
            steps_->emplace_back(Bindings::Binding{let->name, std::move(value)});
            // Names are unique, so this need never be forgotten.
            indices_.variables.push(let->name, indices_.of(let->value));
            return;
        }
        const Stmt &s = std::get<Stmt>(step);
        const ScopedValue<bool> eager(may_hoist_, s.as<Store>() != nullptr);
        Stmt rewritten = s.as<Atomic>() ? s : mutate_parts(s);
        steps_->emplace_back(std::move(rewritten));
    }

    Stmt visit(const For *op) override {
        const ScopedBinding<Polynomial> binding(indices_.variables, op->name, indices_.unknown());
        return DeviceCodeMutator::visit(op);
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        indices_.variables.push(name, indices_.of(value));
        inner_lets_.push(name);
    }

    void leave_let(const std::string &name, Bindings & /*lets*/) override {
        indices_.variables.pop(name);
        inner_lets_.pop(name);
    }

    Expr visit(const Call *op) override {
        const ScopedValue<bool> eager(may_hoist_,
                                      may_hoist_ && !op->is_intrinsic(Call::if_then_else));
        return DeviceCodeMutator::visit(op);
    }

    Expr visit(const Load *op) override {
        const DeviceBuffer *buffer = memory_.find_buffer(op->name);
        const auto *ramp = op->index.as<Ramp>();
        const Expr &first = ramp ? ramp->base : op->index;
        if (!buffer || buffer->written || !is_const_one(op->predicate) ||
            first.type().is_vector() || !is_plain_arithmetic(op->index)) {
            return DeviceCodeMutator::visit(op);
        }
        const Address address{op->name, op->type, indices_.of(first),
                              ramp ? indices_.of(ramp->stride) : Polynomial()};
        if (const auto found = loaded_.find(address); found != loaded_.end()) {
            repeated_.insert(found->second.number);
            return found->second.value;
        }
        if (!may_hoist_ || expr_uses_vars(op->index, inner_lets_)) {
            return op;
        }
        Loaded loaded{loads_++, op};
        if (repeated_.count(loaded.number) != 0) {
            const std::string name = fresh_name(op->name);
            steps_->emplace_back(Bindings::Binding{name, op});
            loaded.value = Variable::make(op->type, name);
        }
        history_.push_back(loaded_.emplace(address, loaded).first);
        return loaded.value;
    }

    static bool is_plain_arithmetic(const Expr &index) {
        return !any_node(index, [](const Expr &e) { return e.as<Load>() || e.as<Call>(); });
    }

    const KernelMemory &memory_;
    std::set<int> &repeated_;

    Polynomials indices_;
    Scope<> inner_lets_;
    std::map<Address, Loaded> loaded_;
    std::vector<std::map<Address, Loaded>::iterator> history_;
    std::vector<Step> *steps_ = nullptr;
    bool may_hoist_ = false;
    int loads_ = 0;
};

}  // namespace

Stmt reuse_loads(const Stmt &kernel) {
    // A let comes to hold for the rest of its block, where it must not hide another.
    const Stmt unshadowed = uniquify_variable_names(kernel);
    const KernelMemory memory = find_kernel_memory(unshadowed);
    std::set<int> repeated;
    ReuseLoads(memory, repeated).apply(unshadowed);
    return repeated.empty() ? kernel : ReuseLoads(memory, repeated).apply(unshadowed);
}

}  // namespace lanewise
