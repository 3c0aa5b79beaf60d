#include "ir/bindings.h"
#include "ir/nodes.h"
#include "lanewise/passes.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>
#include <pthread.h>

namespace lanewise::test {
namespace {

Func at_4096_lanes(const Expr &value, const Var &x) {
    const Var lane("lane"), thread("thread");
    Func f("enormous");
    f(x) = value;
    return f.bound(x, 0, 4096 * 8).split(x, x, lane, 4096).vectorize(lane).gpu_tile(x, thread, 8);
}

/// Runs `action` with a stack on which a recursion over ten thousand lets overflows.
void on_a_small_stack(std::function<void()> action) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size_t{256} << 10);
    const auto run = [](void *function) -> void * {
        (*static_cast<std::function<void()> *>(function))();
        return nullptr;
    };
    pthread_t thread;
    ASSERT_EQ(pthread_create(&thread, &attributes, run, &action), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

TEST(LargeKernels, PastTheLimitAKernelIsRefusedByName) {
    const Var x("x");
    const ImageParam image(Float(32), 1);
    Expr value = image(x);
    for (int i = 0; i < 16; i++) {
        value = pow(value, image(x + 1));
    }
    for (const char *target : {"x86-64-linux-vulkan", "x86-64-linux-webgpu"}) {
        EXPECT_THAT(
            error_of([&] { inspect(at_4096_lanes(value, x), Target(target)); }),
            testing::ContainsRegex("enormous.* more than [0-9]+ operations.*smaller factor"));
    }
}

TEST(LargeKernelsSlow, AReportCanBePrintedAndFreedOnASmallStack) {
    const Var x("x");
    const ImageParam image(Int(32), 1);
    auto kernels = inspect(at_4096_lanes(image(clamp(image(x), 0, 9)), x), core_target());
    on_a_small_stack([&] {
        const std::string text = ir_text(kernels.at(0).variants[0]);
        EXPECT_GT(std::count(text.begin(), text.end(), '\n'), 10000);
        kernels.clear();
    });
}

TEST(LargeKernels, LegalizingDoesNotRecurseOnLetsOrBlocks) {
    constexpr int steps = 5000;
    std::vector<Stmt> chain{Evaluate::make(0)};
    for (int i = 0; i < steps; i++) {
        const Expr index = Ramp::make(8 * i, 1, 8),
                   value = Variable::make(Int(32, 8), fresh_name("value"));
        chain.push_back(LetStmt::make(value.as<Variable>()->name, make_load("in", Int(32), index),
                                      Block::make(make_store("out", value, index), chain.back())));
    }
    KernelVariant legal;
    on_a_small_stack([&] { legal.ir = legalize(chain.back(), 4); });
    const std::string text = ir_text(legal);
    EXPECT_GE(std::count(text.begin(), text.end(), '\n'), 4 * steps);
}

}  // namespace
}  // namespace lanewise::test
