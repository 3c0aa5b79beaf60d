#include "lanes/synchronize_lanes.h"

#include "ir/bindings.h"
#include "ir/forms.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

class LaneSynchronizer {
public:
    explicit LaneSynchronizer(const For *kernel) : api_(kernel->device_api) {}

    /// For code outside the thread loops. Halide puts barriers there as soon as the kernel has one
    /// loop over threads, so a bare loop over lanes gets one around it.
    Stmt at_block_level(const Stmt &s) {
        if (is_lane_loop(s)) {
            return single_turn(ForType::GPUThread, s);
        }
        if (is_thread_loop(s)) {
            return has_lanes_(s) ? at_row_level(s) : s;
        }
        return map_children(s, [&](const Stmt &child) { return at_block_level(child); });
    }

private:
    Stmt single_turn(ForType type, const Stmt &body) const {
        return make_loop(fresh_name("only"), 1, body, type, api_);
    }

    /// For code inside a loop over threads, and outside the one in x.
    Stmt at_row_level(const Stmt &s) {
        if (!has_threads_(s)) {
            return without_lanes(s);
        }
        if (is_thread_loop(s) && !has_threads_(s.as<For>()->body)) {
            return s;
        }
        const auto *func = s.as<Realize>();
        const ScopedBinding<> copied(func && func->memory_type != MemoryType::Register, copied_,
                                     func ? func->name : "");
        const Stmt result = map_children(s, [&](const Stmt &child) { return at_row_level(child); });
        if (const auto *block = result.as<Block>()) {
            return Block::make({block->first, Barrier{0}.make(), block->rest});
        }
        const auto *loop = result.as<For>();
        return loop && loop->for_type != ForType::GPUThread
                   ? with_body(loop, Block::make(loop->body, Barrier{0}.make()))
                   : result;
    }

    Stmt without_lanes(const Stmt &s) {
        const auto *func = s.as<Realize>();
        const ScopedBinding<> copied(func != nullptr, copied_, func ? func->name : "");
        bool for_each_lane = false, for_the_row = false;
        std::set<std::string> inner;
        for_each_statement(s, [&](const Stmt &node) {
            if (const auto *own = node.as<Realize>()) {
                inner.insert(own->name);
            } else if (const auto *store = node.as<Provide>();
                       store && inner.count(store->name) == 0) {
                (copied_.contains(store->name) ? for_each_lane : for_the_row) = true;
            }
        });
        if (!for_the_row) {
            return s;
        }
        return for_each_lane
                   ? map_children(s, [&](const Stmt &child) { return without_lanes(child); })
                   : single_turn(ForType::GPULane, s);
    }

    DeviceAPI api_;
    Contains has_lanes_{is_lane_loop};
    Contains has_threads_{is_thread_loop};
    Scope<> copied_;  // the Funcs of which each lane has a copy
};

}  // namespace

Stmt synchronize_lanes(const Stmt &kernel) {
    return find_statement(kernel, is_lane_loop).defined()
               ? LaneSynchronizer(kernel.as<For>()).at_block_level(kernel)
               : kernel;
}

}  // namespace lanewise
