#include "interpreter/kernel_builder.h"
#include "ir/forms.h"
#include "memory/lower_memory.h"
#include "offload/bind_arguments.h"
#include "printers/verify_adapted.h"
#include "support/pipelines.h"
#include "workarounds/compare_int64_unsigned.h"
#include "workarounds/expand_float64_rounding.h"
#include "workarounds/subtract_negative_multiples.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::HasSubstr;

template <typename Verifier>
std::string verdict(const Verifier &verify, const Stmt &body) {
    return error_of<Halide::Error>([&] { verify(make_kernel(1, 8, 8, {body})); });
}

Stmt store_first(const Expr &value) {
    return store("out", 0, value);
}

TEST(Verifiers, MemoryMustBeScalarsOrAlignedWords) {
    const Expr aligned = VectorIndex{thread_id(), 4}.make();
    EXPECT_EQ(verdict(verify_memory, store("out", aligned, load("in", aligned))), "no error");
    for (const Stmt &left : {store("out", aligned, load("in", Ramp::make(thread_id(), 1, 4))),
                             store("out", aligned, load("in", aligned, UInt(8))),
                             store_first(load("shared", 0, Float(32))),
                             Store::make("out", 1, 0, {}, thread_id() < 2, {})}) {
        EXPECT_THAT(verdict(verify_memory, left), HasSubstr("was not lowered")) << left;
    }
}

TEST(Verifiers, APrinterGetsOnlyWhatItPrintsRightly) {
    const auto verify = [](const Stmt &kernel) {
        verify_adapted(kernel, DeviceProfile::of(DeviceAPI::WebGPU, Target()).value());
    };
    EXPECT_EQ(verdict(verify, store_first(thread_id() + 1)), "no error");
    const Expr wide = Ramp::make(0, 1, 8);
    for (const Stmt &left :
         {store_first(thread_id() % 3), store_first(thread_id() >> load("in", 0)),
          store("out", wide, wide), Atomic::make("f", "", store_first(1)),
          Store::make("out", 1, 0, {}, thread_id() < 2, {})}) {
        EXPECT_THAT(verdict(verify, left), HasSubstr("would misprint")) << left;
    }
}

TEST(Verifiers, AKernelDefinesAllThatItUses) {
    const Stmt use = store_first(int_var("width"));
    EXPECT_EQ(verdict(verify_closed, LetStmt::make("width", thread_id(), use)), "no error");
    EXPECT_THAT(verdict(verify_closed, use), HasSubstr("does not define width"));
}

TEST(Verifiers, EachWorkaroundRefusesTheFormThatItRemoves) {
    const Expr real = load("in", 0, Float(64)), integer = load("in", 0, Int(64));
    const auto verify_rounding = [](const Stmt &s) {
        verify_no_float64_rounding(s, vulkan_profile());
    };
    const std::tuple<Stmt (*)(const Stmt &), void (*)(const Stmt &), Expr> cases[] = {
        {subtract_negative_multiples, verify_no_negative_multiples, thread_id() * -3},
        {expand_float64_rounding, verify_rounding, round(real)},
        {expand_float64_rounding, verify_rounding, trunc(real)},
        {compare_int64_unsigned, verify_no_signed_int64_comparisons, select(integer < 5, 1, 2)}};
    for (const auto &[pass, verify, form] : cases) {
        EXPECT_THAT(verdict(verify, store_first(form)), HasSubstr("Lanewise has a bug")) << form;
        EXPECT_EQ(verdict(verify, pass(store_first(form))), "no error") << form;
    }
}

}  // namespace
}  // namespace lanewise::test
