#include "optimize/reuse_loads.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/subwords.h"
#include "optimize/polynomials.h"

namespace lanewise {
namespace {

/// Loads that start fewer than this many elements apart may be merged.
constexpr int most_taps = 16;

/// The elements that a load and those that reuse it need, counted from its own first one.
struct Reach {
    int begin;
    int end;
};

/// Runs twice: once to find the loads that are repeated, and once to give those a let.
class ReuseLoads : public DeviceCodeMutator {
public:
    ReuseLoads(const KernelMemory &memory, std::map<int, Reach> &repeated)
        : memory_(memory), repeated_(repeated), is_second_run_(!repeated.empty()) {}

    using DeviceCodeMutator::mutate;

    /// Takes `s` as straight-line code. What it loads is forgotten at its end.
    Stmt mutate(const Stmt &s) override {
        if (!s.defined()) {
            return s;
        }
        std::vector<Step> steps;
        const ScopedValue<std::vector<Step> *> region(steps_, &steps);
        const size_t known = history_.size();
        stretch_++;
        for (const Step &step : steps_of(s)) {
            append(step);
        }
        for (; history_.size() > known; history_.pop_back()) {
            loaded_.erase(history_.back());
        }
        stretch_++;
        return assemble(steps);
    }

private:
    using DeviceCodeMutator::visit;

    /// The buffer, the type, the index of the first lane and the stride.
    using Address = std::tuple<std::string, Type, Polynomial, Polynomial>;

    struct Loaded {
        int number;
        int stretch;
        Expr whole;  // all of its Reach, on the second run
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
        stretch_ += s.as<Store>() ? 0 : 1;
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
        const int lanes = op->type.lanes();
        if (const auto found = loaded_.find(address); found != loaded_.end()) {
            return reuse(found->second, 0, lanes, op);
        }
        if (!may_hoist_ || expr_uses_vars(op->index, inner_lets_)) {
            return op;
        }
        // Wider elements are loaded one by one or in aligned chunks, which the emitter shares.
        const bool is_narrow_run = ramp && is_const_one(ramp->stride) && op->type.bits() < 32;
        for (int distance = 1; is_narrow_run && distance < std::min(lanes, most_taps); distance++) {
            for (const int offset : {distance, -distance}) {
                Address other = address;
                std::get<2>(other) = with_constant_added(std::get<2>(other), -offset);
                const auto found = loaded_.find(other);
                if (found != loaded_.end() && found->second.stretch == stretch_) {
                    return reuse(found->second, offset, lanes, op);
                }
            }
        }

        Loaded loaded{loads_++, stretch_, Expr()};
        if (is_second_run_ && repeated_.count(loaded.number) != 0) {
            const auto [begin, end] = repeated_.at(loaded.number);
            const Expr index =
                end - begin == lanes ? op->index : Ramp::make(plus(first, begin), 1, end - begin);
            const std::string name = fresh_name(op->name);
            const Expr load = make_load(op, op->type, index);
            steps_->emplace_back(Bindings::Binding{name, load});
            loaded.whole = Variable::make(load.type(), name);
        }
        history_.push_back(loaded_.emplace(address, loaded).first);
        return loaded.whole.defined() ? reuse(loaded, 0, lanes, op) : op;
    }

    /// The value of `load`, which starts `offset` elements after `earlier`.
    Expr reuse(const Loaded &earlier, int offset, int lanes, const Load *load) {
        Reach &reach = repeated_.try_emplace(earlier.number, Reach{0, lanes}).first->second;
        if (!is_second_run_) {
            reach = {std::min(reach.begin, offset), std::max(reach.end, offset + lanes)};
            return load;
        }
        return reach.end - reach.begin == lanes
                   ? earlier.whole
                   : Shuffle::make_slice(earlier.whole, offset - reach.begin, 1, lanes);
    }

    static bool is_plain_arithmetic(const Expr &index) {
        return !any_node(index, [](const Expr &e) { return e.as<Load>() || e.as<Call>(); });
    }

    const KernelMemory &memory_;
    std::map<int, Reach> &repeated_;
    bool is_second_run_;

    Polynomials indices_;
    Scope<> inner_lets_;
    std::map<Address, Loaded> loaded_;
    std::vector<std::map<Address, Loaded>::iterator> history_;
    std::vector<Step> *steps_ = nullptr;
    bool may_hoist_ = false;
    int loads_ = 0;
    int stretch_ = 0;  // counts the pieces of code that run from start to end if they run at all
};

}  // namespace

Stmt reuse_loads(const Stmt &kernel) {
    // A let comes to hold for the rest of its block, where it must not hide another.
    const Stmt unshadowed = uniquify_variable_names(kernel);
    const KernelMemory memory = find_kernel_memory(unshadowed);
    std::map<int, Reach> repeated;
    ReuseLoads(memory, repeated).apply(unshadowed);
    return repeated.empty() ? kernel : ReuseLoads(memory, repeated).apply(unshadowed);
}

}  // namespace lanewise
