// Each pass that adapts a kernel to Halide's code generators, by itself.
#include "interpreter/kernel_builder.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/statements.h"
#include "narrow/widen_narrow_types.h"
#include "printers/adapt_operations.h"
#include "printers/adapt_statements.h"
#include "printers/adapt_vectors.h"
#include "printers/fence_strict_floats.h"
#include "printers/remove_predicates.h"
#include "printers/retype_memory.h"
#include "printers/widen_arguments.h"
#include "printers/wrap_signed_overflow.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

class PrinterPasses : public testing::Test {
protected:
    using Test = std::function<bool(const Expr &)>;

    /// `pass` has to remove each node that `is_unwanted`, and to keep what the kernel computes.
    static void expect_removed(const Stmt &body, const std::function<Stmt(const Stmt &)> &pass,
                               const Test &is_unwanted) {
        const Stmt before = make_kernel(1, 2, 0, {body}), after = pass(before);
        EXPECT_TRUE(any_expression(before, is_unwanted));
        EXPECT_FALSE(any_expression(after, is_unwanted)) << after;
        EXPECT_EQ(result_of(after), result_of(before)) << after;
    }

    static std::vector<int> result_of(const Stmt &kernel) {
        Interpreter machine;
        machine.set_buffer("in", std::vector<int>{3, -7, 100000, 9, 0, 300, -1, 12});
        machine.set_buffer("out", std::vector<int>(8, 55));
        machine.run(kernel);
        return machine.buffer<int>("out");
    }

    static DeviceProfile profile(DeviceAPI api) { return DeviceProfile::of(api, Target()).value(); }

    Expr lanes = Ramp::make(thread_id() * 4, 1, 4);
    Expr values = load("in", lanes);
};

TEST_F(PrinterPasses, RemovePredicatesKeepsTheLanesThatAreOff) {
    const Expr positive = values > 0;
    const Expr guarded = Load::make(Int(32, 4), "in", lanes, {}, {}, positive, {});
    expect_removed(
        Store::make("out", guarded + 1, lanes, {}, positive, {}), remove_predicates,
        [](const Expr &e) { return e.as<Load>() && !is_const_one(e.as<Load>()->predicate); });
}

TEST_F(PrinterPasses, AdaptOperationsLeavesNoSelectOfBools) {
    expect_removed(
        store("out", lanes, select(Select::make(values > 5, values < 200, values == 0), values, 1)),
        [](const Stmt &s) { return adapt_operations(s, profile(DeviceAPI::WebGPU)); },
        [](const Expr &e) { return e.as<Select>() && e.type().is_bool(); });
}

TEST_F(PrinterPasses, AdaptVectorsLeavesOpenCLNoBroadcast) {
    expect_removed(
        store("out", lanes, values + Broadcast::make(thread_id(), 4)),
        [](const Stmt &s) { return adapt_vectors(s, profile(DeviceAPI::OpenCL)); },
        [](const Expr &e) { return e.as<Broadcast>() && !e.type().is_bool(); });
}

TEST_F(PrinterPasses, AdaptStatementsLeavesOnlyPrintableConstants) {
    expect_removed(store("out", thread_id(), load("in", thread_id()) ^ Int(32).min()),
                   adapt_statements,
                   [](const Expr &e) { return e.as<IntImm>() && !is_printable_constant(e); });
}

TEST_F(PrinterPasses, RetypeMemoryGivesWebGpusArraysWords) {
    const Stmt through_bytes =
        Allocate::make("bytes", Int(8), MemoryType::Stack, {1}, const_true(),
                       Block::make(store("bytes", 0, cast<int8_t>(load("in", thread_id() + 1))),
                                   store("out", thread_id(), cast<int>(load("bytes", 0, Int(8))))));
    expect_removed(
        through_bytes, [](const Stmt &s) { return retype_memory(s, profile(DeviceAPI::WebGPU)); },
        [](const Expr &e) { return e.as<Load>() && e.type().bits() == 8; });
}

TEST_F(PrinterPasses, AByteMayGoStraightFromABufferToARetypedArray) {
    const Stmt copy = Allocate::make("own", UInt(8), MemoryType::Stack, {1}, const_true(),
                                     store("own", 0, load("bytes", thread_id(), UInt(8))));
    const Stmt retyped = retype_memory(make_kernel(1, 2, 0, {copy}), profile(DeviceAPI::WebGPU));
    EXPECT_NO_THROW(verify_widened(widen_narrow_types(retyped, {}), {}));
}

TEST_F(PrinterPasses, WidenArgumentsPassesWords) {
    const Expr narrow = Variable::make(Int(8), "narrow");
    const Stmt kernel = make_kernel(1, 2, 0, {store("out", thread_id(), thread_id() + narrow)});
    Bindings host;
    const Stmt widened = widen_arguments(kernel, host);
    EXPECT_FALSE(stmt_uses_var(widened, "narrow")) << widened;
    const auto given = [](const Stmt &s) { return LetStmt::make("narrow", cast<int8_t>(-5), s); };
    EXPECT_EQ(result_of(given(host.wrap(widened))), result_of(given(kernel)));
}

TEST_F(PrinterPasses, WrapSignedOverflowSparesWhatHalideWrote) {
    const Stmt square = store("out", lanes, values * values);
    const Stmt original = make_kernel(1, 2, 0, {store("out", lanes, values)});
    expect_removed(
        square, [&](const Stmt &s) { return wrap_signed_overflow(s, original); },
        [](const Expr &e) { return e.as<Mul>() && e.type() == Int(32, 4); });
    EXPECT_TRUE(equal(wrap_signed_overflow(original, original), original));
}

TEST_F(PrinterPasses, FenceStrictFloatsPutsAnArgumentBetweenAProductAndASum) {
    const Expr real = cast<float>(load("in", thread_id()));
    Bindings host;
    expect_removed(
        store("out", thread_id(), cast<int>(strict_float(real * real + real))),
        [&](const Stmt &s) {
            const Stmt fenced = fence_strict_floats(s, host);
            EXPECT_FALSE(any_expression(fenced, [](const Expr &e) {
                return e.as<Add>() && e.type().is_float() && e.as<Add>()->a.as<Mul>();
            }));
            return host.wrap(fenced);
        },
        [](const Expr &e) { return e.as<Call>() && e.as<Call>()->is_strict_float_intrinsic(); });
}

}  // namespace
}  // namespace lanewise::test
