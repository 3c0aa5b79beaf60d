#include "diagnose/mend_schedule.h"

#include "device/profile.h"
#include "diagnose/blended_tails.h"
#include "diagnose/halide_lowering.h"
#include "diagnose/private_funcs.h"
#include "diagnose/shared_overlays.h"
#include "diagnose/suspects.h"
#include "diagnose/thread_slices.h"
#include "diagnose/typed_allocations.h"
#include "diagnose/unpadded_buffers.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "lanes/synchronize_lanes.h"

namespace lanewise {
namespace {

Stmt serialize_parallel_loops(const Stmt &s) {
    const auto *loop = s.as<For>();
    return loop && loop->for_type == ForType::Parallel
               ? with_type(loop, ForType::Serial, serialize_parallel_loops(loop->body))
               : map_children(s, serialize_parallel_loops);
}

}  // namespace

std::optional<Stmt> mend_schedule(const Stmt &pipeline, const std::vector<Function> &outputs,
                                  const Target &target, const Options &options,
                                  MatrixObstacles &obstacles) {
    const auto profile_of = [&](DeviceAPI api) {
        api = api == DeviceAPI::Default_GPU ? get_default_device_api_for_target(target) : api;
        return target.supports_device_api(api) ? DeviceProfile::of(api, target, options)
                                               : std::nullopt;
    };
    const auto is_compiled_here = [&](DeviceAPI api) { return profile_of(api).has_value(); };
    // On CUDA, Halide has a lowering of its own for lanes.
    const auto is_mendable_kernel = [&](const For *loop) {
        return loop->for_type == ForType::GPUBlock &&
               (is_compiled_here(loop->device_api) ||
                !find_statement(loop, is_lane_loop).defined());
    };
    const auto has_matrices = [&](DeviceAPI api) {
        const std::optional<DeviceProfile> device = profile_of(api);
        return device && device->has_matrices;
    };
    if (std::none_of(std::begin(all_device_apis), std::end(all_device_apis), is_compiled_here)) {
        return std::nullopt;
    }
    const Environment funcs = build_environment(outputs);
    const Suspects suspects = find_suspects(pipeline, funcs);
    const bool has_products =
        may_use_matrices(pipeline, funcs, obstacles) &&
        std::any_of(std::begin(all_device_apis), std::end(all_device_apis), has_matrices);
    if (std::count(options.disabled_passes.begin(), options.disabled_passes.end(), matrices_name) !=
        0) {
        for (auto &[func, reason] : obstacles) {
            reason = "disabled_passes turns them off";
        }
    }
    const bool has_unfit_arrays =
        (target.has_feature(Target::Metal) && has_untyped_allocations(pipeline)) ||
        counts_on_padding(pipeline, target);
    if (!suspects.any() && !has_products && !has_unfit_arrays) {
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

    bool is_mended = suspects.has_directives() || has_unfit_arrays;
    const auto mend_kernels = [&](const Stmt &s, Stmt (*mend)(const Stmt &)) {
        Stmt mended = rewrite_kernels(s, is_mendable_kernel, mend);
        is_mended = is_mended || !mended.same_as(s);
        return mended;
    };
    Stmt s = lowering.lower_to_loops();
    if (has_products) {
        const auto is_candidate = [&](const For *loop) {
            return loop->for_type == ForType::GPUBlock && has_matrices(loop->device_api);
        };
        const Stmt offered = offer_matrices(s, lowering.environment(), is_candidate, obstacles);
        is_mended = is_mended || !offered.same_as(s);
        s = offered;
    }
    s = lowering.lower_to_realizations(mend_kernels(s, mask_blended_loads));
    s = mend_kernels(s, serialize_parallel_loops);
    s = mend_kernels(s, keep_private_funcs_private);
    s = mend_kernels(s, synchronize_lanes);
    s = lowering.lower_to_thread_loops(s);
    s = mend_kernels(s, size_thread_slices);
    s = mend_kernels(s, protect_shared_overlays);
    return is_mended ? std::optional(without_matrices_on_the_host(lowering.finish(s)))
                     : std::nullopt;
}

}  // namespace lanewise
