#include "atomics/contention.h"
#include "interpreter/kernel_builder.h"
#include "support/pipelines.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

Stmt increment(const std::string &buffer, const Expr &index) {
    return Atomic::make("f", "", store(buffer, index, load(buffer, index) + 1));
}

/// Whether updates at `index` stay apart in 3 blocks of 64 threads, each with an `i` below 4.
bool stays_apart(const Expr &index, const std::string &buffer = "out") {
    const Stmt kernel = make_kernel(3, 64, 256, {serial_loop("i", 4, increment(buffer, index))});
    return uncontended_buffers(kernel).count(buffer) != 0;
}

TEST(UncontendedBuffers, AnIndexMustTellAllThreadsApart) {
    const Expr block = block_id(), thread = thread_id(), i = int_var("i");
    EXPECT_TRUE(stays_apart(block * 256 + thread * 4 + i));
    EXPECT_TRUE(stays_apart(int_var("offset") - block * 64 - thread));
    EXPECT_TRUE(stays_apart(Ramp::make(block * 256 + thread * 4, 1, 4)));
    EXPECT_FALSE(stays_apart(block * 256 + thread * 3 + i));
    EXPECT_FALSE(stays_apart(block * 255 + thread * 4 + i));
    EXPECT_FALSE(stays_apart(Ramp::make(block * 512 + thread * 4, 1, 5)));
    EXPECT_FALSE(stays_apart(block * int_var("stride") + thread));
    EXPECT_FALSE(stays_apart(block * 64 + thread + load("in", 0)));
    EXPECT_FALSE(stays_apart(block * 64 + thread / 2));
}

TEST(UncontendedBuffers, EachBlockHasItsOwnSharedMemory) {
    EXPECT_FALSE(stays_apart(thread_id()));
    EXPECT_TRUE(stays_apart(thread_id(), "shared"));
    EXPECT_FALSE(stays_apart(block_id(), "shared"));
}

TEST(UncontendedBuffers, TwoUpdatesMayMeet) {
    const Stmt kernel =
        make_kernel(1, 64, 0, {increment("out", thread_id()), increment("out", thread_id() + 1)});
    EXPECT_THAT(uncontended_buffers(kernel), testing::IsEmpty());
}

TEST(UncontendedBuffers, AScheduleWithNoReductionAcrossThreadsNeedsNoAtomic) {
    const auto swaps = [](const Options &options) {
        const ImageParam in(Float(32), 2);
        const Var x, thread;
        const RDom r(0, 8);
        Func sum;
        sum(x) += in(r, x);
        sum.gpu_tile(x, thread, 8);
        sum.update().atomic().vectorize(r).gpu_tile(x, thread, 8);
        // With a stride that is known only at run time, the index alone proves nothing.
        sum.output_buffer().dim(0).set_stride(Expr());
        const auto kernels = compile_kernels(sum, all_types_target(), options);
        return SpirvText(kernels.back().variants.back().spirv).count("OpAtomicCompareExchange");
    };
    Options without_proof;
    without_proof.disabled_passes = {"remove_needless_atomics"};
    EXPECT_EQ(swaps({}), 0);
    EXPECT_GT(swaps(without_proof), 0);
}

}  // namespace
}  // namespace lanewise::test
