#include "optimize/delay_stores.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/forms.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

// Each waiting lane holds a register.
constexpr int most_waiting_lanes = 16;

class DelayStores {
public:
    explicit DelayStores(const Stmt &kernel) : memory_(find_kernel_memory(kernel)) {}

    Stmt rewrite(const Stmt &s) {
        Bindings lets;
        Stmt body = s;
        for (; const auto *let = body.as<LetStmt>(); body = Stmt(let->body)) {
            lets.append({let->name, let->value});
        }
        if (body.as<Block>()) {
            body = rewrite_straight_line(body);
        } else if (!body.as<Atomic>()) {
            body = map_children(body, [&](const Stmt &child) { return rewrite(child); });
        }
        return lets.wrap(body);
    }

private:
    Stmt rewrite_straight_line(const Stmt &block) {
        std::vector<Step> steps;
        std::vector<Stmt> waiting;
        int waiting_lanes = 0;
        const auto release = [&] {
            steps.insert(steps.end(), waiting.begin(), waiting.end());
            waiting.clear();
            waiting_lanes = 0;
        };

        for (const Step &step : steps_of(block)) {
            if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
                if (has_side_effects(let->value)) {
                    release();
                }
                steps.push_back(step);
            } else if (const auto *store = std::get<Stmt>(step).as<Store>();
                       store && can_wait(store)) {
                waiting.push_back(with_operands_bound(store, steps));
                waiting_lanes += store->value.type().lanes();
                if (waiting_lanes >= most_waiting_lanes) {
                    release();
                }
            } else {
                release();
                steps.emplace_back(rewrite(std::get<Stmt>(step)));
            }
        }
        release();
        return assemble(steps);
    }

    bool can_wait(const Store *store) const {
        const DeviceBuffer *buffer = memory_.find_buffer(store->name);
        // Any other vector of indices, or a predicate, would hide in a let what the emitter must
        // see.
        const bool is_plain = is_const_one(store->predicate) &&
                              (store->index.type().is_scalar() || VectorIndex::match(store->index));
        return is_plain && buffer && !buffer->read && !has_side_effects(store->value);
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
        const std::optional<VectorIndex> vector = VectorIndex::match(store->index);
        const Expr index =
            vector ? VectorIndex{bind(vector->cell), vector->lanes}.make() : bind(store->index);
        return make_store(store, value, index, store->predicate, store->alignment);
    }

    KernelMemory memory_;
};

}  // namespace

Stmt delay_stores(const Stmt &kernel) {
    return DelayStores(kernel).rewrite(kernel);
}

}  // namespace lanewise
