#include "widen/find_obstacle.h"

#include "ir/effects.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/statements.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr char has_check[] = "it has a check, whose report might change";

std::string obstacle_in_call(const Call *call) {
    if (call->is_intrinsic({Call::require, Call::unreachable})) {
        return has_check;
    }
    if (call->is_intrinsic(Call::gpu_thread_barrier)) {
        return "";
    }
    if (intrinsic_of(call) == Intrinsic::Exchange ||
        intrinsic_of(call) == Intrinsic::HasFullSubgroups) {
        return "its lanes read each other's values";
    }
    if (intrinsic_of(call) == Intrinsic::HasMatrices || effect_of(call) == Effect::MatrixAccess) {
        return "its threads share cooperative matrices";
    }
    const bool has_other_lanes =
        call->is_intrinsic({Call::dynamic_shuffle, Call::extract_bits, Call::concat_bits}) ||
        std::any_of(call->args.begin(), call->args.end(), [&](const Expr &arg) {
            return arg.type().is_handle() ||
                   (arg.type().is_vector() && arg.type().lanes() != call->type.lanes());
        });
    const bool is_known = call->is_intrinsic() || MathCall::match(call);
    return has_own_side_effect(call) || has_other_lanes || !is_known
               ? fmt::format("it calls {}", call->name)
               : "";
}

std::string obstacle_in_memory(const ThreadGrid &grid, const DeviceProfile &device) {
    if (grid.memory().has_barriers || !grid.memory().shared.empty()) {
        if (!device.widens_shared_memory) {
            return fmt::format("it has shared memory or a barrier, which {} kernels keep",
                               device.name);
        }
    }
    const auto is_outside_threads = [&](const Stmt &s) {
        const auto *array = s.as<Allocate>();
        return array && (array->memory_type == MemoryType::GPUShared) ==
                            find_statement(grid.body(), [&](const Stmt &inner) {
                                return inner.same_as(s);
                            }).defined();
    };
    return find_statement(grid.kernel(), is_outside_threads).defined()
               ? "it has an array that belongs to neither one thread nor one block"
               : "";
}

}  // namespace

std::string find_obstacle(const ThreadGrid &grid, const DeviceProfile &device,
                          const std::set<std::string> &race_free) {
    std::string obstacle = obstacle_in_memory(grid, device);
    const auto note = [&](const std::string &found) {
        obstacle = obstacle.empty() ? found : obstacle;
    };
    const auto note_if_racy = [&](const std::string &func) {
        if (race_free.count(func) == 0) {
            note(fmt::format("the threads of {} may update the same elements", func));
        }
    };
    // A pure definition has no race, unless an update is fused with it.
    const std::string &name = grid.loops().front()->name;
    const std::string func = func_of_loop(name);
    if (!starts_with(name, func + ".s0.")) {
        note_if_racy(func);
    }
    if (name.find(".fused.") != std::string::npos) {
        for (const DeviceBuffer &buffer : grid.memory().buffers) {
            if (buffer.written) {
                note_if_racy(buffer.name.substr(0, buffer.name.find('.')));
            }
        }
    }
    for_each_statement(grid.body(), [&](const Stmt &s) {
        if (s.as<AssertStmt>()) {
            note(has_check);
        } else if (s.as<Atomic>()) {
            note("it has an atomic update");
        } else if (const auto *stage = s.as<ProducerConsumer>()) {
            note_if_racy(stage->name);
        } else if (const auto *loop = s.as<For>(); loop && is_gpu(loop->for_type)) {
            note("its threads in x are not its innermost");
        }
    });
    for_each_expression(grid.body(), [&](const Expr &e) {
        if (const auto *call = e.as<Call>()) {
            note(obstacle_in_call(call));
        }
    });
    return obstacle;
}

}  // namespace lanewise
