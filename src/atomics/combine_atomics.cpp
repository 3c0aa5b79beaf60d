#include "atomics/combine_atomics.h"

#include "atomics/atomic_update.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/index_tracker.h"
#include "ir/kernel.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/unique_names.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr size_t most_partial_results = 32;

bool is_update(const Stmt &s) {
    return AtomicUpdate::match(s).has_value();
}

/// The buffers that `loop` touches only with updates of one kind, which commute.
std::set<std::string> buffers_only_updated(const For *loop) {
    std::map<std::string, std::set<std::optional<Intrinsic>>> uses;
    std::map<std::string, int> calls;
    for_each_statement(loop, [&](const Stmt &s) {
        if (const std::optional<AtomicUpdate> update = AtomicUpdate::match(s)) {
            uses[update->buffer].insert(update->op);
            calls[update->buffer]--;
        } else if (const auto *store = s.as<Store>()) {
            uses[store->name].insert(std::nullopt);
        }
    });
    for_each_expression(loop, [&](const Expr &e) {
        if (const auto *load = e.as<Load>()) {
            uses[load->name].insert(std::nullopt);
        } else if (const std::string *buffer =
                       e.as<Call>() ? atomic_buffer(e.as<Call>()) : nullptr) {
            calls[*buffer]++;
        }
    });
    std::set<std::string> buffers;
    for (const auto &[name, kinds] : uses) {
        if (kinds.size() == 1 && *kinds.begin() && calls[name] == 0) {
            buffers.insert(name);
        }
    }
    return buffers;
}

/// Redirects the updates in one loop whose element stays the same. It sees only that loop, so what
/// is defined outside counts as constant.
class UpdateDeferrer : public IndexTracker {
public:
    explicit UpdateDeferrer(const For *loop) : buffers_(buffers_only_updated(loop)) {}

    /// Each with the name of the register that collects its operands.
    std::vector<std::pair<AtomicUpdate, std::string>> deferred;

private:
    using IndexTracker::visit;

    Stmt visit(const Evaluate *op) override {
        std::optional<AtomicUpdate> update = AtomicUpdate::match(op);
        if (!update || buffers_.count(update->buffer) == 0) {
            return op;
        }
        update->index = expanded(update->index);
        if (variation_of(update->index).in_time) {
            return op;
        }
        auto known = std::find_if(deferred.begin(), deferred.end(), [&](const auto &other) {
            return other.first.buffer == update->buffer && equal(other.first.index, update->index);
        });
        if (known == deferred.end()) {
            if (deferred.size() == most_partial_results) {
                return op;
            }
            known = deferred.emplace(known, *update, fresh_name("partial"));
        }
        const std::string &partial = known->second;
        return make_store(partial,
                          update->applied_to(make_load(partial, update->operand.type(), 0)), 0);
    }

    std::set<std::string> buffers_;
};

Stmt with_deferred_updates(const For *loop) {
    UpdateDeferrer deferrer(loop);
    Stmt result = deferrer.apply(Stmt(loop));
    for (auto &[update, partial] : deferrer.deferred) {
        const Type type = update.operand.type();
        update.operand = make_load(partial, type, 0);
        // If the loop made no update, the index need not be valid.
        result = make_array(
            partial, type, MemoryType::Register, 1,
            Block::make({make_store(partial, update.identity(), 0), result,
                         IfThenElse::make(update.operand != update.identity(), update.make())}));
    }
    return result;
}

class SubgroupCombiner : public IndexTracker {
public:
    bool has_changed = false;

private:
    using IndexTracker::visit;

    Stmt visit(const Evaluate *op) override {
        std::optional<AtomicUpdate> update = AtomicUpdate::match(op);
        if (!update || update->operand.type().bits() != 32 || variation_of(update->index).by_lane) {
            return op;
        }
        has_changed = true;
        Bindings lets, shared;
        update->operand = lets.bind(update->operand, "operand");
        const Stmt alone = update->make();
        const Expr agree =
            lets.bind(make_intrinsic(Intrinsic::SubgroupAgrees, Bool(), {update->index}), "agree");
        const Intrinsic reduction = update->op == Intrinsic::AtomicAdd   ? Intrinsic::SubgroupAdd
                                    : update->op == Intrinsic::AtomicMin ? Intrinsic::SubgroupMin
                                                                         : Intrinsic::SubgroupMax;
        update->operand = shared.bind(
            make_intrinsic(reduction, update->operand.type(), {update->operand}), "all");
        const Expr is_chosen =
            shared.bind(make_intrinsic(Intrinsic::SubgroupElect, Bool(), {}), "is_chosen");
        return lets.wrap(IfThenElse::make(
            agree, shared.wrap(IfThenElse::make(is_chosen, update->make())), alone));
    }
};

}  // namespace

Stmt combine_atomics_in_loops(const Stmt &kernel) {
    Contains has_update(is_update);
    if (!has_update(kernel)) {
        return kernel;
    }
    const auto orders_threads = [](const Expr &e) {
        const Effect effect = e.as<Call>() ? effect_of(e.as<Call>()) : Effect::None;
        return effect == Effect::Collective || effect == Effect::Exit;
    };
    const std::function<Stmt(const Stmt &)> rewrite = [&](const Stmt &s) {
        if (!has_update(s)) {
            return s;
        }
        const auto *loop = s.as<For>();
        if (!loop || is_gpu(loop->for_type) || any_expression(s, orders_threads)) {
            return map_children(s, rewrite);
        }
        // The inner loops go first, and what they leave may be combined again.
        const Stmt inner_done = map_children(s, rewrite);
        return with_deferred_updates(inner_done.as<For>());
    };
    return rewrite(with_unique_names(kernel));
}

Stmt combine_atomics_in_subgroups(const Stmt &kernel, const DeviceProfile &device) {
    if (!device.has_subgroups || BlockShape(kernel).extent(0) == 1 ||
        !find_statement(kernel, is_update).defined()) {
        return kernel;
    }
    SubgroupCombiner combiner;
    const Stmt result = combiner.apply(with_unique_names(kernel));
    return combiner.has_changed ? result : kernel;
}

}  // namespace lanewise
