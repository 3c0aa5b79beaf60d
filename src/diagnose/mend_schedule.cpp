#include "diagnose/mend_schedule.h"

#include "device/profile.h"
#include "diagnose/halide_lowering.h"
#include "diagnose/private_funcs.h"
#include "diagnose/shared_overlays.h"
#include "diagnose/suspects.h"
#include "diagnose/thread_slices.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

Stmt serialize_parallel_loops(const Stmt &s) {
    const auto *loop = s.as<For>();
    return loop && loop->for_type == ForType::Parallel
               ? with_type(loop, ForType::Serial, serialize_parallel_loops(loop->body))
               : map_children(s, serialize_parallel_loops);
}

/// Loops over GPU lanes share registers by design, and have a lowering of their own.
bool is_mendable_kernel(const For *loop) {
    const auto is_lane_loop = [](const Stmt &s) {
        return s.as<For>() && s.as<For>()->for_type == ForType::GPULane;
    };
    return loop->for_type == ForType::GPUBlock && !find_statement(loop, is_lane_loop).defined();
}

}  // namespace

std::optional<Stmt> mend_schedule(const Stmt &pipeline, const std::vector<Function> &outputs,
                                  const Target &target) {
    const auto is_compiled_here = [&](DeviceAPI api) {
        return DeviceProfile::of(api, target) && target.supports_device_api(api);
    };
    if (std::none_of(std::begin(all_device_apis), std::end(all_device_apis), is_compiled_here)) {
        return std::nullopt;
    }
    const Suspects suspects = find_suspects(pipeline, build_environment(outputs));
    if (!suspects.any()) {
        return std::nullopt;
    }

    HalideLowering lowering(outputs, target, settings_of(pipeline));
    for (const std::string &name : suspects.asynchronous) {
        lowering.environment().at(name).schedule().async() = false;
    }
    for (const std::string &name : suspects.hoisted) {
        FuncSchedule &schedule = lowering.environment().at(name).schedule();
        schedule.hoist_storage_level() = schedule.store_level();
        schedule.ring_buffer() = Expr();  // which needs the hoisting
        schedule.async() = false;         // Halide ignored it while the storage was hoisted
    }
    for (const std::string &name : suspects.memoized) {
        lowering.environment().at(name).schedule().memoized() = false;
        _halide_user_warning << fmt::format(
            "Lanewise: Func \"{}\" is computed or read on the GPU, and Halide's cache holds only "
            "data on the host, so its memoize() is ignored. To keep the result, realize it into a "
            "Buffer and pass that in.\n",
            name);
    }

    bool is_mended = suspects.has_directives();
    const auto mend_kernels = [&](const Stmt &s, Stmt (*mend)(const Stmt &)) {
        Stmt mended = rewrite_kernels(s, is_mendable_kernel, mend);
        is_mended = is_mended || !mended.same_as(s);
        return mended;
    };
    Stmt s = lowering.lower_to_realizations();
    s = mend_kernels(s, serialize_parallel_loops);
    s = mend_kernels(s, keep_private_funcs_private);
    s = lowering.lower_to_thread_loops(s);
    s = mend_kernels(s, size_thread_slices);
    s = mend_kernels(s, protect_shared_overlays);
    return is_mended ? std::optional(lowering.finish(s)) : std::nullopt;
}

}  // namespace lanewise
