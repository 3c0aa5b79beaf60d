#include "lower/lower_arithmetic.h"

#include "interpreter/kernel_builder.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "lower/remove_prefetches.h"
#include "lower/verify_lowered.h"
#include "support/pipelines.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Stmt lowered_kernel(const Expr &value, const Target &target = all_types_target()) {
    const int lanes = value.type().lanes();
    const Expr index = lanes == 1 ? Expr(0) : Ramp::make(0, 1, lanes);
    Stmt kernel = lower_arithmetic(make_kernel(1, 1, 0, {store("out", index, value)}),
                                   vulkan_profile(target));
    verify_arithmetic_lowered(kernel, vulkan_profile());
    return kernel;
}

/// The lanes of `value`, as int32, after lowering.
std::vector<int> lowered_lanes(const Expr &value) {
    const int lanes = value.type().lanes();
    Interpreter machine;
    machine.set_buffer("out", lanes * sizeof(int));
    machine.run(lowered_kernel(Cast::make(Int(32, lanes), value)));
    return machine.buffer<int>("out");
}

int count_nodes(const Stmt &kernel, const std::function<bool(const Expr &)> &test) {
    int count = 0;
    for_each_device_node(kernel, [&](const Expr &e, const std::string &) { count += test(e); });
    return count;
}

struct Example {
    Call::IntrinsicOp op;
    Type type;
    std::vector<Expr> args;
    int result;
};

std::vector<Example> implemented_intrinsics() {
    const auto u8 = [](int value) { return make_const(UInt(8), value); };
    const Type i32 = Int(32), f32 = Float(32);
    return {
        {Call::abs, UInt(32), {-7}, 7},
        {Call::absd, UInt(32), {-7, 3}, 10},
        {Call::bitwise_and, i32, {6, 3}, 2},
        {Call::bitwise_not, i32, {6}, -7},
        {Call::bitwise_or, i32, {6, 3}, 7},
        {Call::bitwise_xor, i32, {6, 3}, 5},
        {Call::concat_bits, UInt(16), {u8(1), u8(2)}, 513},
        {Call::count_leading_zeros, UInt(8), {u8(6)}, 5},
        {Call::count_trailing_zeros, UInt(8), {u8(0)}, 8},
        {Call::div_round_to_zero, i32, {-7, 2}, -3},
        {Call::dynamic_shuffle, i32, {Ramp::make(10, 5, 4), 2, 0, 3}, 20},
        {Call::extract_bits, UInt(8), {0x1234, 4}, 0x23},
        {Call::halving_add, i32, {-7, 2}, -3},
        {Call::halving_sub, i32, {-7, 2}, -5},
        {Call::if_then_else, i32, {const_false(), 1, 2}, 2},
        {Call::lerp, UInt(8), {u8(10), u8(20), u8(128)}, 15},
        {Call::likely, i32, {4}, 4},
        {Call::likely_if_innermost, i32, {4}, 4},
        {Call::memoize_expr, i32, {4, 5}, 4},
        {Call::mod_round_to_zero, i32, {-7, 3}, -1},
        {Call::mul_shift_right, i32, {1 << 20, 3 << 20, Expr(38U)}, 12},
        {Call::mux, i32, {1, 10, 20, 30}, 20},
        {Call::popcount, UInt(8), {u8(7)}, 3},

        {Call::promise_clamped, i32, {4, 0, 9}, 4},
        {Call::return_second, i32, {4, 5}, 5},
        {Call::round, f32, {2.5F}, 2},
        {Call::rounding_halving_add, i32, {-7, 2}, -2},
        {Call::rounding_mul_shift_right, i32, {3, 5, Expr(1U)}, 8},
        {Call::rounding_shift_left, i32, {7, -1}, 4},
        {Call::rounding_shift_right, i32, {-7, 1}, -3},
        {Call::saturating_add, UInt(8), {u8(200), u8(100)}, 255},
        {Call::saturating_cast, Int(8), {-300}, -128},
        {Call::saturating_sub, UInt(8), {u8(100), u8(200)}, 0},
        {Call::shift_left, i32, {-8, -2}, -2},
        {Call::shift_right, i32, {3, -2}, 12},
        {Call::sorted_avg, UInt(8), {u8(200), u8(255)}, 227},
        {Call::strict_add, f32, {6.F, 3.F}, 9},
        {Call::strict_div, f32, {6.F, 3.F}, 2},
        {Call::strict_eq, Bool(), {3.F, 3.F}, 1},
        {Call::strict_le, Bool(), {3.F, 3.F}, 1},
        {Call::strict_lt, Bool(), {3.F, 3.F}, 0},
        {Call::strict_max, f32, {6.F, 3.F}, 6},
        {Call::strict_min, f32, {6.F, 3.F}, 3},
        {Call::strict_mul, f32, {6.F, 3.F}, 18},
        {Call::strict_sub, f32, {6.F, 3.F}, 3},
        {Call::undef, i32, {}, 0},
        {Call::unsafe_promise_clamped, i32, {4, 0, 9}, 4},
        {Call::widen_right_add, UInt(16), {Expr(uint16_t{300}), u8(200)}, 500},
        {Call::widen_right_mul, UInt(16), {Expr(uint16_t{300}), u8(200)}, 60000},
        {Call::widen_right_sub, UInt(16), {Expr(uint16_t{300}), u8(200)}, 100},
        {Call::widening_add, UInt(16), {u8(100), u8(200)}, 300},
        {Call::widening_mul, UInt(16), {u8(100), u8(200)}, 20000},
        {Call::widening_shift_left, UInt(16), {u8(200), u8(2)}, 800},
        {Call::widening_shift_right, UInt(16), {u8(200), u8(2)}, 50},
        {Call::widening_sub, Int(16), {u8(100), u8(200)}, -100},
    };
}

const std::vector<Call::IntrinsicOp> refused_intrinsics{
    // For the host and its runtime.
    Call::alloca, Call::call_cached_indirect_function, Call::debug_to_file,
    Call::get_runtime_vscale, Call::get_user_context, Call::load_typed_struct_member,
    Call::make_struct, Call::profiling_enable_instance_marker, Call::register_destructor,
    Call::rewrite_buffer, Call::size_of_halide_buffer_t, Call::stringify,
    // For textures, or private to another code generator.
    Call::image_load, Call::image_store, Call::bool_to_mask, Call::cast_mask,
    Call::extract_mask_element, Call::if_then_else_mask, Call::require_mask, Call::select_mask,
    Call::hvx_gather, Call::hvx_scatter, Call::hvx_scatter_acc, Call::hvx_scatter_release,
    // Halide replaces these before any custom pass runs.
    Call::add_image_checks_marker, Call::bundle, Call::declare_box_touched, Call::random,
    Call::scatter_gather, Call::skip_stages_marker, Call::sliding_window_marker,
    Call::target_arch_is, Call::target_bits, Call::target_has_feature,
    Call::target_natural_vector_size, Call::target_os_is,
    // Earlier passes replace these.
    Call::require, Call::unreachable,
    // An error on the CPU too.
    Call::signed_integer_overflow};

TEST(LowerOperations, EveryIntrinsicIsImplementedOrRefused) {
    std::vector<int> listings(Call::IntrinsicOpCount);
    for (const auto &[op, type, args, result] : implemented_intrinsics()) {
        listings[op]++;
        EXPECT_EQ(lowered_lanes(Call::make(type, op, args, Call::PureIntrinsic))[0], result)
            << Call::get_intrinsic_name(op);
    }
    listings[Call::prefetch]++;
    const Expr prefetch =
        Call::make(Int(32), Call::prefetch, {int_var("in"), 0, 16, 1}, Call::Intrinsic);
    EXPECT_TRUE(equal(remove_prefetches(Evaluate::make(prefetch)), Evaluate::make(0)));
    listings[Call::gpu_thread_barrier]++;
    const Stmt waiting = make_kernel(1, 2, 0, {barrier()});
    EXPECT_TRUE(equal(lower_arithmetic(waiting, vulkan_profile(core_target())), waiting));
    for (const Call::IntrinsicOp op : refused_intrinsics) {
        listings[op]++;
        const Expr call = Call::make(Int(32), op, {0}, Call::Intrinsic);
        EXPECT_THAT(error_of([&] { lowered_kernel(call); }), HasSubstr("Func \"f\""))
            << Call::get_intrinsic_name(op);
    }
    for (int op = 0; op < Call::IntrinsicOpCount; op++) {
        EXPECT_EQ(listings[op], 1) << Call::get_intrinsic_name(Call::IntrinsicOp(op));
    }
}

TEST(LowerOperations, EveryMathExternIsImplemented) {
    using Function = Expr (*)(Expr);
    const std::vector<Function> functions{
        Halide::sqrt,   Halide::sin,      Halide::asin,  Halide::cos,   Halide::acos,
        Halide::tan,    Halide::atan,     Halide::sinh,  Halide::asinh, Halide::cosh,
        Halide::acosh,  Halide::tanh,     Halide::atanh, Halide::exp,   Halide::log,
        Halide::floor,  Halide::ceil,     Halide::trunc, Halide::round, Halide::is_nan,
        Halide::is_inf, Halide::is_finite};
    std::vector<Expr> calls;
    for (const Type type : {Float(16), BFloat(16), Float(32), Float(64)}) {
        const Expr x = load("in", 0, type);
        for (const Function function : functions) {
            calls.push_back(function(x));
        }
        calls.insert(calls.end(), {atan2(x, x), pow(x, x), hypot(x, x)});
        if (type == Float(16) || type == Float(32)) {
            calls.insert(calls.end(), {fast_inverse(x), fast_inverse_sqrt(x)});
        }
    }
    const Expr x = load("in", 0, Float(32));
    calls.insert(calls.end(), {erf(x), fast_exp(x), fast_log(x), fast_pow(x, x), fast_sin(x),
                               fast_cos(x), halide_exp(x), halide_log(x)});
    for (const Expr &call : calls) {
        EXPECT_EQ(error_of([&] { lowered_kernel(call); }), "no error") << call;
    }
}

TEST(LowerOperations, TheCheckerRejectsWhatIsOutsideTheBasicSet) {
    const Expr i = load("in", 0);
    for (const Expr &e : {i / 3, i % 3, i >> i, abs(i), cast<int>(i > 0), sin(i), (i > 0) < (i < 9),
                          popcount(cast<uint8_t>(i)), cast<float16_t>(i), saturating_add(i, i)}) {
        EXPECT_THROW(
            verify_arithmetic_lowered(make_kernel(1, 1, 0, {store("out", 0, e)}), vulkan_profile()),
            InternalError)
            << e;
    }
}

TEST(LowerOperations, OperationsAcrossLanes) {
    using testing::ElementsAre;
    const Expr counting = Ramp::make(0, 1, 8);
    const Expr odd_or_six = counting % 2 == 1 || counting == 6;
    const auto reduce = [](VectorReduce::Operator op, const Expr &e) {
        return lowered_lanes(VectorReduce::make(op, e, 2));
    };
    EXPECT_THAT(reduce(VectorReduce::SaturatingAdd, cast(UInt(8, 8), counting * 20)),
                ElementsAre(120, 255));
    EXPECT_THAT(reduce(VectorReduce::Add, cast(Float(16, 8), counting)), ElementsAre(6, 22));
    EXPECT_THAT(lowered_lanes(reinterpret(UInt(8), odd_or_six)), ElementsAre(0xea));
    EXPECT_THAT(lowered_lanes(reinterpret(Bool(8), Expr(uint8_t{0x83}))),
                ElementsAre(1, 1, 0, 0, 0, 0, 0, 1));
    EXPECT_THAT(lowered_lanes(Ramp::make(const_true(), const_true(), 3)), ElementsAre(1, 0, 1));
    EXPECT_THAT(lowered_lanes(Ramp::make(make_const(Float(16), 2), make_const(Float(16), 3), 3)),
                ElementsAre(2, 5, 8));
}

TEST(LowerOperations, IndexArithmeticByPowersOfTwoStaysRecognizable) {
    const Expr x = int_var("x");
    const auto lowered = [](const Expr &e) {
        return lowered_kernel(e).as<For>()->body.as<For>()->body.as<Store>()->value;
    };
    EXPECT_TRUE(equal(lowered((x + 1) / 4), (x + 1) >> 2));
    EXPECT_TRUE(equal(lowered((x + 1) % 4), (x + 1) & 3));
}

TEST(LowerOperations, KnownRangesMakeDivisionCheap) {
    const Expr byte = cast<int>(load("in", 0, UInt(8)));
    const auto is_costly = [](const Expr &e) {
        return e.as<Select>() ||
               Call::as_intrinsic(e, {Call::div_round_to_zero, Call::bitwise_xor});
    };
    EXPECT_EQ(count_nodes(lowered_kernel((byte + thread_id()) / 9), is_costly), 0);
    EXPECT_EQ(count_nodes(lowered_kernel(byte / (byte + 1)), is_costly), 1);
}

TEST(LowerOperations, EachOperandIsEvaluatedOnceSoTheResultGrowsLinearly) {
    const auto lowered_chain = [](int length) {
        Expr e = load("in", 0);
        for (int i = 0; i < length; i++) {
            e = cast<int>(tanh(cast<float16_t>(e % int_var("n"))));
        }
        return lowered_kernel(e);
    };
    const auto any = [](const Expr &) { return true; };
    const Stmt long_chain = lowered_chain(40);
    EXPECT_EQ(count_nodes(long_chain, [](const Expr &e) { return e.as<Load>(); }), 1);
    EXPECT_LE(count_nodes(long_chain, any), 10 * count_nodes(lowered_chain(4), any));
}

TEST(LowerOperations, AStrictTargetLeavesNothingToContract) {
    const Expr a = load("in", 0, Float(32)), b = load("in", 1, Float(32));
    const auto can_be_fused = [](const Expr &e) {
        return e.as<Mul>() || (e.as<Call>() && e.as<Call>()->name == "fma_f32");
    };
    for (const Expr &e : {lerp(a, b, a), a % 3.0F}) {
        EXPECT_GT(count_nodes(lowered_kernel(e), can_be_fused), 0);
        const Target strict = core_target().with_feature(Target::StrictFloat);
        EXPECT_EQ(count_nodes(lowered_kernel(e, strict), can_be_fused), 0);
    }
}

TEST(LowerOperations, WhatTheHostEvaluatesIsLeftAlone) {
    const Expr extent = cast<int>(cast<int64_t>(int_var("n")) / 3);
    const Stmt kernel = make_kernel(extent, extent, 4, {store("out", 0, 0)});
    EXPECT_TRUE(lower_arithmetic(kernel, vulkan_profile(core_target())).same_as(kernel));
}

Func gpu_func(const std::string &name, const std::function<Expr(const Expr &)> &value) {
    const Var x("x"), y("y");
    Func f(name);
    f(x, y) = value(noise(Int(32), {64})(x));
    schedule_rows(f, x, y, 4);
    return f;
}

TEST(LowerOperations, RefusalsNameTheFuncAndTheCause) {
    const auto refusal = [](const std::function<Expr(const Expr &)> &value, bool traced = false) {
        Func f = gpu_func("culprit", value);
        return error_of([&] { compile_kernels(traced ? f.trace_stores() : f, core_target()); });
    };
    const auto names = [](const char *cause) {
        return AllOf(HasSubstr("culprit"), HasSubstr(cause));
    };
    EXPECT_THAT(refusal([](const Expr &v) { return v; }, true), names("trac"));
    EXPECT_THAT(refusal([](const Expr &v) {
                    return Call::make(Int(32), "my_function", {v}, Call::Extern);
                }),
                names("my_function"));
    EXPECT_THAT(refusal([](const Expr &v) { return cast<int>(cast<int64_t>(v) * v % 1001); }),
                names("vk_int64"));
    EXPECT_THAT(refusal([](const Expr &v) { return cast<float>(sqrt(cast<double>(v))); }),
                names("vk_float64"));
}

TEST(LowerOperations, ADriverMayNotRegroupTheStepsOfAMathFunction) {
    const Func f = gpu_func("f", [](const Expr &v) { return exp(v); });
    const SpirvText module(compile_kernels(f, core_target())[0].variants[0].spirv);
    int steps = 0;
    for (const SpirvText::Instruction &instruction : module.all("OpExtInst")) {
        if (instruction.operands[2] == "Fma") {
            steps++;
            EXPECT_THAT(module.text(),
                        HasSubstr("OpDecorate " + instruction.result + " NoContraction"));
        }
    }
    EXPECT_GT(steps, 0);
}

TEST(LowerOperationsVulkan, RandomNumbersAreTheCpus) {
    const Var x("x"), y("y");
    const Expr value = reinterpret<uint32_t>(random_float()) ^ random_uint();
    Func f("f");
    f(x, y) = value;
    const Buffer<> expected = f.realize({32, 3}, get_host_target());
    schedule_rows(f, x, y, 4);
    EXPECT_TRUE(same_values(expected, run_on_device(f, {32, 3})[0]));
}

}  // namespace
}  // namespace lanewise::test
