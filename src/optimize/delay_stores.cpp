#include "optimize/delay_stores.h"

#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "optimize/straight_line.h"

namespace lanewise {
namespace {

// Each waiting lane holds a register.
constexpr int most_waiting_lanes = 16;

class DelayStores : public DeviceCodeMutator {
public:
    explicit DelayStores(const Stmt &kernel) : memory_(find_kernel_memory(kernel)) {}

    using DeviceCodeMutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using DeviceCodeMutator::visit;

    Stmt visit(const Atomic *op) override { return op; }

    Stmt visit(const Block *op) override {
        std::vector<Step> steps;
        std::vector<Stmt> waiting;
        int waiting_lanes = 0;
        const auto release = [&] {
            steps.insert(steps.end(), waiting.begin(), waiting.end());
            waiting.clear();
            waiting_lanes = 0;
        };
        for (std::vector<Stmt> pending{op}; !pending.empty();) {
            const Stmt s = std::move(pending.back());
            pending.pop_back();
            if (const auto *block = s.as<Block>()) {
                pending.insert(pending.end(), {block->rest, block->first});
            } else if (const auto *let = s.as<LetStmt>()) {
                if (has_side_effects(let->value)) {
                    release();
                }
                steps.emplace_back(Bindings::Binding{let->name, let->value});
                pending.push_back(let->body);
            } else if (const auto *store = s.as<Store>(); store && can_wait(store)) {
                waiting.push_back(with_operands_bound(store, steps));
                waiting_lanes += store->value.type().lanes();
                if (waiting_lanes >= most_waiting_lanes) {
                    release();
                }
            } else {
                release();
                steps.emplace_back(mutate(s));
            }
        }
        release();
        return assemble(steps);
    }

    bool can_wait(const Store *store) const {
        const DeviceBuffer *buffer = memory_.find_buffer(store->name);
        return buffer && !buffer->read && !has_side_effects(store->value);
    }

    /// Under fresh names, since a later let may reuse a name whose scope has ended.
    static Stmt with_operands_bound(const Store *store, std::vector<Step> &steps) {
        const auto bind = [&](const Expr &value) {
            const std::string name = fresh_name(store->name);
            steps.emplace_back(Bindings::Binding{name, value});
            return Variable::make(value.type(), name);
        };
        // The forms of a narrow value and of a vector's address tell the emitter what to print.
        const auto *narrowing = store->value.type().bits() < 32 ? store->value.as<Cast>() : nullptr;
        const Expr value =
            narrowing ? Cast::make(narrowing->type, bind(narrowing->value)) : bind(store->value);
        const auto *ramp = store->index.as<Ramp>();
        const Expr index =
            ramp ? Ramp::make(Mul::make(bind(ramp->base.as<Mul>()->a), ramp->lanes), 1, ramp->lanes)
                 : bind(store->index);
        return Store::make(store->name, value, index, store->param, store->predicate,
                           store->alignment);
    }

    KernelMemory memory_;
};

}  // namespace

Stmt delay_stores(const Stmt &kernel) {
    return DelayStores(kernel).mutate(kernel);
}

}  // namespace lanewise
