#include "driver/pass_lists.h"

#include "atomics/combine_atomics.h"
#include "atomics/float_atomics.h"
#include "atomics/lower_atomics.h"
#include "atomics/printed_atomics.h"
#include "atomics/race_free.h"
#include "atomics/remove_mutexes.h"
#include "control/checks_to_traps.h"
#include "control/control_statements.h"
#include "control/strengthen_barriers.h"
#include "device/profile.h"
#include "diagnose/kernel_size.h"
#include "diagnose/refuse_unsupported.h"
#include "driver/optional_features.h"
#include "ir/dead_lets.h"
#include "ir/errors.h"
#include "lanes/lower_lanes.h"
#include "lanes/number_by_subgroup.h"
#include "lanes/reduce_across_lanes.h"
#include "lanes/register_tiles.h"
#include "legalize/legalize_vectors.h"
#include "legalize/verify_legal.h"
#include "lower/lower_arithmetic.h"
#include "lower/remove_prefetches.h"
#include "lower/verify_lowered.h"
#include "matrices/expand_products.h"
#include "memory/lower_memory.h"
#include "narrow/widen_narrow_types.h"
#include "offload/truncate_indices.h"
#include "optimize/accumulate_in_registers.h"
#include "optimize/coalesce_wide_threads.h"
#include "optimize/compute_in_words.h"
#include "optimize/delay_stores.h"
#include "optimize/forward_stores.h"
#include "optimize/load_ahead.h"
#include "optimize/loop_over_large_angles.h"
#include "optimize/loop_over_masked_lanes.h"
#include "optimize/remove_needless_barriers.h"
#include "optimize/reuse_loads.h"
#include "optimize/use_dot_products.h"
#include "printers/adapt_operations.h"
#include "printers/adapt_statements.h"
#include "printers/adapt_vectors.h"
#include "printers/fence_strict_floats.h"
#include "printers/remove_predicates.h"
#include "printers/retype_memory.h"
#include "printers/verify_adapted.h"
#include "printers/widen_arguments.h"
#include "printers/wrap_signed_overflow.h"
#include "spirv/expand_ramps.h"
#include "spirv/verify_printable.h"
#include "workarounds/avoid_opaque_calls.h"
#include "workarounds/compare_int64_unsigned.h"
#include "workarounds/expand_float64_rounding.h"
#include "workarounds/hide_dividends.h"
#include "workarounds/hide_float16_roundings.h"
#include "workarounds/hide_int64_addends.h"
#include "workarounds/hide_int64_factors.h"
#include "workarounds/hide_negations.h"
#include "workarounds/subtract_negative_multiples.h"

#include <fmt/ranges.h>

namespace lanewise {
namespace {

// These take more from the context than the device, or run only for some devices.

Stmt run_remove_needless_atomics(const Stmt &kernel, PassContext &context) {
    return remove_needless_atomics(kernel, context.schedule.race_free);
}

Stmt run_coalesce_wide_threads(const Stmt &kernel, const DeviceProfile &device) {
    // Each piece of a vector of angles would get a slow path of its own.
    return has_vectors_of_angles(kernel, device) ? kernel : coalesce_wide_threads(kernel);
}

Stmt run_truncate_indices(const Stmt &kernel, const DeviceProfile &device) {
    return device.is_printed_by_halide ? kernel : truncate_indices(kernel);
}

Stmt run_widen_threads(const Stmt &kernel, PassContext &context) {
    const HostFacts none;
    const HostFacts &host = context.host ? *context.host : none;
    // Checks stand in the way, unless the Target has them dropped.
    const bool drops_checks = !context.device.keeps_checks && has_checks_or_exits(kernel) &&
                              !any_expression(kernel, is_print);
    const Stmt widened = widen_threads(
        drops_checks ? remove_dead_lets(checks_to_traps(kernel, nullptr)) : kernel, context.device,
        {host.lets(), host.likely_alignments(), context.schedule.race_free}, context.host_lets,
        context.widening);
    return context.widening.width > 1 ? widened : kernel;
}

Stmt run_remove_needless_barriers(const Stmt &kernel, PassContext &context) {
    return remove_needless_barriers(kernel, context.schedule.pure);
}

Stmt run_bind_arguments(const Stmt &kernel, PassContext &context) {
    Stmt bound = bind_arguments(kernel, context.arguments);
    context.indices = find_index_terms(bound);
    return bound;
}

Stmt run_lower_memory(const Stmt &kernel, PassContext &context) {
    return lower_memory(kernel, context.device, context.argument_facts, context.assumptions,
                        context.accesses);
}

Stmt run_narrow(const Stmt &kernel, const DeviceProfile &device) {
    return widen_narrow_types(kernel, {device.has_fast_int16});
}

void verify_narrow(const Stmt &kernel, const DeviceProfile &device) {
    verify_widened(kernel, {device.has_fast_int16});
}

Stmt run_widen_arguments(const Stmt &kernel, PassContext &context) {
    return widen_arguments(kernel, context.host_lets);
}

Stmt run_lower_printed_arithmetic(const Stmt &kernel, PassContext &context) {
    context.before_lowering = kernel;
    return lower_arithmetic(kernel, context.device);
}

Stmt run_fence_strict_floats(const Stmt &kernel, PassContext &context) {
    return fence_strict_floats(kernel, context.host_lets);
}

Stmt run_wrap_signed_overflow(const Stmt &kernel, PassContext &context) {
    return context.device.wraps_signed_overflow
               ? kernel
               : wrap_signed_overflow(kernel, context.before_lowering);
}

bool lacks_strict_operations(const PassContext &context) {
    return !context.device.has_strict_operations;
}

bool may_have_int64(const PassContext &context) {
    return context.may_have_int64;
}

/// It stands after each pass that can multiply a kernel's size.
Stmt limit_size(const Stmt &kernel, const DeviceProfile &device) {
    refuse_oversized(kernel, device);
    return kernel;
}

Stmt limit_private_arrays(const Stmt &kernel, const DeviceProfile &device) {
    refuse_huge_private_arrays(kernel, device);
    return kernel;
}

}  // namespace

const PassList preparing_passes{
    {"remove_prefetches", Pass::Lowering, remove_prefetches},
    // Before the control passes, which would take a mutex's barriers for the update's own.
    {"remove_mutexes", Pass::Lowering, remove_mutexes},
    // It needs the checks as Halide wrote them, to see what a failure would report.
    {"coalesce_wide_threads", Pass::Optimization, run_coalesce_wide_threads},
    // Before the control passes, so that the lets that they make are 32 bits wide too.
    {"truncate_indices", Pass::Lowering, run_truncate_indices},
    // These two take 32-bit indices apart. The second also closes the gaps in a lane's stripes.
    {"lower_lanes", Pass::Lowering, lower_lanes},
    {"shrink_register_tiles", Pass::Lowering, shrink_register_tiles},
    {"limit_private_arrays", Pass::Lowering, limit_private_arrays},
    // Before any pass can take its arrays for the device's buffers.
    {"expand_products", Pass::Lowering, expand_products},
    // Before the control passes too, which keep the threads without work going through barriers.
    {"widen", Pass::Optimization, run_widen_threads},
    // After widening, which gives a thread's id another meaning.
    {"reduce_across_lanes", Pass::Optimization, reduce_across_lanes},
    // After all that add barriers or make arrays private, and before one is repaired in vain.
    {"remove_needless_barriers", Pass::Optimization, run_remove_needless_barriers},
};

const PassList kernel_passes{
    // After the control passes, since a check has to see all lanes to report the lowest.
    {"loop_over_masked_lanes", Pass::Optimization, loop_over_masked_lanes},
    {"limit_size", Pass::Lowering, limit_size},
    // After the control passes too, which leave the text of messages on the host.
    {"bind_arguments", Pass::Lowering, run_bind_arguments, verify_closed},
    {"remove_needless_atomics", Pass::Optimization, run_remove_needless_atomics},
    // Before the arithmetic, in which an update's `old + x` could no longer be recognized.
    {"lower_atomics", Pass::Lowering, lower_atomics, verify_atomics_lowered},
    {"combine_atomics_in_loops", Pass::Optimization, combine_atomics_in_loops},
    // Once an atomic update is a call, which this sees as an effect.
    {"accumulate_in_registers", Pass::Optimization, accumulate_in_registers},
    // While a sine is still one call.
    {"loop_over_large_angles", Pass::Optimization, loop_over_large_angles},
    // After the accumulators have left the buffers that they were loaded from.
    {"load_ahead", Pass::Optimization, load_ahead},
};

const PassList feature_passes{
    {"choose_branches", Pass::Lowering, choose_branches},
    {"combine_atomics_in_subgroups", Pass::Lowering, combine_atomics_in_subgroups},
    // After the combining, so that fewer threads go round a loop.
    {"expand_float_atomics", Pass::Lowering, expand_float_atomics, verify_atomics_lowered},
    // After all that look at a thread's ids.
    {"number_by_subgroup", Pass::Lowering, number_by_subgroup},
};

const PassList arithmetic_passes{
    {"lower_arithmetic", Pass::Lowering, lower_arithmetic, verify_arithmetic_lowered},
    // While vectors are whole, since it reads a float64 as two words.
    {"expand_float64_rounding", Pass::Workaround, expand_float64_rounding,
     verify_no_float64_rounding},
    {"hide_float16_roundings", Pass::Workaround, hide_float16_roundings},
    // After all that make strict operations.
    {"avoid_opaque_calls", Pass::Workaround, avoid_opaque_calls},
    {"fence_strict_floats", Pass::Lowering, fence_bound_strict_floats, {}, lacks_strict_operations},
    {"limit_size", Pass::Lowering, limit_size},
    // After the arithmetic, which leaves one form of product to look for.
    {"use_dot_products", Pass::Optimization, use_dot_products},
    // These two compare whole accesses, so they come before memory is cut into words.
    {"forward_stores", Pass::Optimization, forward_stores},
    {"reuse_loads", Pass::Optimization, reuse_loads},
};

const PassList variant_passes{
    // While vectors are whole, so that sixteen bytes can be one access.
    {"memory", Pass::Lowering, run_lower_memory, verify_memory},
    {"limit_size", Pass::Lowering, limit_size},
    // It starts from the words that the memory pass loads, and needs the narrow types still.
    {"compute_in_words", Pass::Optimization, compute_in_words},
    {"narrow", Pass::Lowering, run_narrow, verify_narrow},
    // As late as possible: every pass above is simpler and faster on whole vectors.
    {"legalize", Pass::Lowering, legalize_vectors, verify_legal},
    {"limit_size", Pass::Lowering, limit_size},
    // It counts registers, so it needs the vectors as the device will have them.
    {"delay_stores", Pass::Optimization, delay_stores},
    // The workarounds come last, so that no pass can bring a form back. Ramps hide products and
    // sums.
    {"expand_ramps", Pass::Lowering, expand_ramps},
    // This makes negations, which the next one may have to hide.
    {"subtract_negative_multiples", Pass::Workaround, subtract_negative_multiples,
     verify_no_negative_multiples},
    {"hide_negations", Pass::Workaround, hide_negations},
    {"hide_dividends", Pass::Workaround, hide_dividends},
    {"hide_int64_addends", Pass::Workaround, hide_int64_addends, {}, may_have_int64},
    {"hide_int64_factors", Pass::Workaround, hide_int64_factors, {}, may_have_int64},
    {"compare_int64_unsigned", Pass::Workaround, compare_int64_unsigned,
     verify_no_signed_int64_comparisons, may_have_int64},
    // It looks at which buffers are read and written, and the memory pass may have changed that.
    {"strengthen_barriers", Pass::Lowering, strengthen_barriers, verify_printable},
};

const PassList printer_passes{
    {"loop_over_masked_lanes", Pass::Optimization, loop_over_masked_lanes},
    {"limit_size", Pass::Lowering, limit_size},
    // These two give the kernel the types that the language has for arguments and arrays.
    {"widen_arguments", Pass::Lowering, run_widen_arguments},
    {"retype_memory", Pass::Lowering, retype_memory},
    // Most of these APIs have no atomics, so a kernel compiles only if this removes them all.
    {"remove_needless_atomics", Pass::Lowering, run_remove_needless_atomics},
    {"lower_atomics", Pass::Lowering, lower_atomics},
    {"fit_atomics_to_printer", Pass::Lowering, fit_atomics_to_printer, verify_atomics_lowered},
    {"lower_arithmetic", Pass::Lowering, run_lower_printed_arithmetic},
    {"limit_size", Pass::Lowering, limit_size},
    // After the arithmetic, which makes strict operations of its own.
    {"fence_strict_floats", Pass::Lowering, run_fence_strict_floats},
    {"narrow", Pass::Lowering, run_narrow, verify_narrow},
    // After both passes that compute in int32 and count on it wrapping.
    {"wrap_signed_overflow", Pass::Lowering, run_wrap_signed_overflow},
    // Before the legalizer, which lifts nothing out of an update in Halide's form.
    {"adapt_atomics", Pass::Lowering, adapt_atomics},
    {"legalize", Pass::Lowering, legalize_vectors, verify_legal},
    {"limit_size", Pass::Lowering, limit_size},
    {"strengthen_barriers", Pass::Lowering, strengthen_barriers},
    // The rest replace what Halide's printers get wrong. Each may make nodes for the next to adapt.
    {"remove_predicates", Pass::Lowering, remove_predicates},
    {"adapt_operations", Pass::Lowering, adapt_operations},
    {"adapt_vectors", Pass::Lowering, adapt_vectors},
    {"adapt_statements", Pass::Lowering, adapt_statements, verify_adapted},
};

void refuse_unknown_passes(const Options &options) {
    std::set<std::string> optional{native_float16_name, native_int16_name,  weigh_widening_name,
                                   subgroups_name,      float_atomics_name, matrices_name};
    for (const PassList *list : {&preparing_passes, &kernel_passes, &arithmetic_passes,
                                 &variant_passes, &printer_passes}) {
        for (const Pass &pass : *list) {
            if (pass.kind != Pass::Lowering) {
                optional.insert(pass.name);
            }
        }
    }
    for (const std::string &name : options.disabled_passes) {
        if (optional.count(name) == 0) {
            user_error("disabled_passes names {:?}, which is not a pass that can be turned off. "
                       "Those are {}.",
                       name, fmt::join(optional, ", "));
        }
    }
}

}  // namespace lanewise
