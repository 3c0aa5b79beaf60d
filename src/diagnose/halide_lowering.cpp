#include "diagnose/halide_lowering.h"

#include "diagnose/typed_allocations.h"
#include "diagnose/unpadded_buffers.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

struct HalidePass {
    template <typename Run>
    HalidePass(Run run, bool is_wanted = true) : run(std::move(run)), is_wanted(is_wanted) {}

    std::function<Stmt(const Stmt &)> run;
    bool is_wanted;
};

Stmt run_in_order(Stmt s, std::initializer_list<HalidePass> passes) {
    for (const HalidePass &pass : passes) {
        s = pass.is_wanted ? pass.run(s) : s;
    }
    return s;
}

// Many of Halide's passes are overloaded or have default arguments, so each is called in a lambda.
#define HALIDE_PASS(call) [&](const Stmt &s) -> Stmt { return call; }

/// Calls of extern stages point weakly at their Funcs, which would die with the copies.
class KeepFuncsAlive : public Mutator {
    using Mutator::visit;

    Expr visit(const Call *op) override {
        if (!op->func.defined()) {
            return Mutator::visit(op);
        }
        FunctionPtr func = op->func;
        func.strengthen();
        return Call::make(op->type, op->name, mutate(op->args), op->call_type, func,
                          op->value_index, op->image, op->param);
    }
};

}  // namespace

HalideLowering::HalideLowering(const std::vector<Function> &outputs, const Target &target,
                               PipelineSettings settings)
    : target_(target), settings_(std::move(settings)) {
    std::tie(outputs_, environment_) = deep_copy(outputs, build_environment(outputs));
}

Stmt HalideLowering::lower_to_loops() {
    Environment &funcs = environment_;
    lower_target_query_ops(funcs, target_);
    strictify_float(funcs, target_);
    for (const Function &output : outputs_) {
        Func(output).compute_root().store_root();
    }
    for (auto &[name, func] : funcs) {
        func.lock_loop_levels();
    }
    funcs = wrap_func_calls(funcs);
    std::tie(order_, groups_) = realization_order(outputs_, funcs);
    simplify_specializations(funcs);

    const Stmt loops = schedule_functions(outputs_, groups_, funcs, target_, has_memoized_funcs_);
    values_ = compute_function_value_bounds(order_, funcs);
    const std::string &name = settings_.name;
    return run_in_order(
        loops,
        {
            {HALIDE_PASS(inject_memoization(s, funcs, name, outputs_)), has_memoized_funcs_},
            HALIDE_PASS(inject_tracing(s, name, settings_.is_traced, funcs, outputs_, target_)),
            HALIDE_PASS(add_parameter_checks(settings_.requirements, s, target_)),
            HALIDE_PASS(clamp_unsafe_accesses(s, funcs, values_)),
            HALIDE_PASS(bounds_inference(s, outputs_, order_, groups_, funcs, values_, target_)),
            HALIDE_PASS(add_split_factor_checks(s, funcs)),
            HALIDE_PASS(sliding_window(remove_extern_loops(s), funcs)),
            HALIDE_PASS(simplify(uniquify_variable_names(s), /*remove_dead_code=*/false)),
            HALIDE_PASS(simplify_correlated_differences(s)),
        });
}

Stmt HalideLowering::lower_to_realizations(Stmt loops) const {
    const Environment &funcs = environment_;
    return run_in_order(
        std::move(loops),
        {
            HALIDE_PASS(allocation_bounds_inference(s, funcs, values_)),
            HALIDE_PASS(add_image_checks(s, outputs_, target_, order_, funcs, values_, true)),
            HALIDE_PASS(storage_folding(remove_undef(s), funcs)),
            HALIDE_PASS(debug_to_file(s, outputs_, funcs)),
            HALIDE_PASS(lower_safe_promises(inject_prefetch(s, funcs))),
            HALIDE_PASS(skip_stages(s, outputs_, groups_, funcs)),
            HALIDE_PASS(split_tuples(fork_async_producers(s, funcs), funcs)),
        });
}

Stmt HalideLowering::lower_to_thread_loops(Stmt realizations) const {
    const Environment &funcs = environment_;
    return run_in_order(
        std::move(realizations),
        {
            HALIDE_PASS(canonicalize_gpu_vars(s)),
            HALIDE_PASS(bound_small_allocations(simplify_correlated_differences(s))),
            HALIDE_PASS(storage_flattening(s, outputs_, funcs, target_)),
            HALIDE_PASS(unpack_buffers(add_atomic_mutex(s, outputs_))),
            {HALIDE_PASS(rewrite_memoized_allocations(s, funcs)), has_memoized_funcs_},
            HALIDE_PASS(inject_host_dev_buffer_copies(select_gpu_api(s, target_), target_)),
            HALIDE_PASS(unify_duplicate_lets(simplify(select_gpu_api(s, target_)))),
            HALIDE_PASS(simplify_correlated_differences(reduce_prefetch_dimension(s, target_))),
            HALIDE_PASS(unroll_loops(bound_constant_extent_loops(s))),
            HALIDE_PASS(simplify(vectorize_loops(s, funcs))),
        });
}

Stmt HalideLowering::finish(Stmt thread_loops) const {
    const auto has = [&](Target::Feature feature) { return target_.has_feature(feature); };
    return run_in_order(
        std::move(thread_loops),
        {
            HALIDE_PASS(fuse_with_typed_allocations(s, target_)),
            HALIDE_PASS(simplify(rewrite_interleavings(s))),
            HALIDE_PASS(simplify(partition_loops(s))),
            HALIDE_PASS(rebase_loops_to_zero(trim_no_ops(stage_loads_within_buffers(s, target_)))),
            HALIDE_PASS(inject_early_frees(hoist_loop_invariant_if_statements(s))),
            {HALIDE_PASS(fuzz_float_stores(s)), has(Target::FuzzFloatStores)},
            HALIDE_PASS(bound_small_allocations(simplify_correlated_differences(s))),
            {HALIDE_PASS(inject_profiling(s, settings_.name, environment_)),
             has(Target::Profile) || has(Target::ProfileByTimer)},
            {HALIDE_PASS(lower_warp_shuffles(s, target_)), has(Target::CUDA)},
            HALIDE_PASS(lower_unsafe_promises(common_subexpression_elimination(s), target_)),
            {HALIDE_PASS(extract_tile_operations(s)), has(Target::AVX512_SapphireRapids)},
            HALIDE_PASS(simplify(remove_dead_allocations(flatten_nested_ramps(s)))),
            HALIDE_PASS(hoist_loop_invariant_if_statements(hoist_loop_invariant_values(s))),
            HALIDE_PASS(hoist_prefetches(find_intrinsics(s))),
            {HALIDE_PASS(strip_asserts(s)), has(Target::NoAsserts)},
            HALIDE_PASS(KeepFuncsAlive().apply(s)),
        });
}

#undef HALIDE_PASS

}  // namespace lanewise
