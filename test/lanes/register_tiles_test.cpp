#include "fuzz/simulated_device.h"
#include "interpreter/kernel_builder.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"
#include "lanes/register_tiles.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The size that an array of 4096 gets, if a loop over `i` below 4 stores and loads these indices.
int64_t tile_size(const std::vector<Expr> &stored, const std::vector<Expr> &loaded) {
    const Expr t = thread_id(), i = int_var("i");
    std::vector<Stmt> stores, loads;
    for (const Expr &index : stored) {
        stores.push_back(store("tile", index, index * 7));
    }
    for (const Expr &index : loaded) {
        loads.push_back(store(
            "out", t,
            load("out", t) * 3 +
                VectorReduce::make(VectorReduce::Add, load("tile", Broadcast::make(index, 2)), 1)));
    }
    const Stmt plain = make_kernel(
        1, 4, 0,
        {serial_loop("i", 4, Block::make(stores)), serial_loop("i", 4, Block::make(loads))});
    const Stmt before = with_body(plain.as<For>(), make_array("tile", Int(32), MemoryType::Register,
                                                              4096, plain.as<For>()->body));
    const Stmt after = shrink_register_tiles(before);
    const auto run = [](const Stmt &kernel) {
        Interpreter machine;
        machine.set_buffer("out", 16).run(kernel);
        return machine.buffer<int>("out");
    };
    EXPECT_EQ(run(after), run(before));
    return largest_private_array(after).bytes / 4;
}

TEST(RegisterTiles, AThreadKeepsWhatItTouches) {
    const Expr t = thread_id(), i = int_var("i");
    const auto size_for = [](const std::vector<Expr> &indices) {
        return tile_size(indices, indices);
    };
    EXPECT_EQ(size_for({t * 4 + i}), 4);
    EXPECT_EQ(size_for({t + i * 4}), 4);
    EXPECT_EQ(size_for({Ramp::make(t * 8 + i * 128, 1, 8)}), 32);
    EXPECT_EQ(size_for({Ramp::make(t * 2 + i * 512, 1, 2), Ramp::make(t * 2 + i * 512 + 64, 1, 2)}),
              16);
    EXPECT_EQ(size_for({t % 2 * 4 + t / 2 * 1024 + 500 - i * 100}), 4);
    EXPECT_EQ(tile_size({t * 16 + i * 2, t * 16 + i * 2 + 1}, {t * 16 + i + 3}), 8);
}

TEST(RegisterTiles, AnArrayThatIsIndexedInTwoWaysStaysWhole) {
    const Expr t = thread_id(), i = int_var("i");
    EXPECT_EQ(tile_size({i, t * 4 + i + 4}, {i}), 4096);
}

class VulkanRegisterTiles : public testing::Test {
protected:
    /// The textbook product, with 8 x 8 threads that each keep 8 x 8 sums.
    Func product(bool on_gpu) const {
        const RDom r(0, 40);
        const RVar step, term;
        Func a("a"), sums("sums"), f("f");
        a(x, y) = left(x, y);
        sums(x, y) += a(r, y) * right(x, r);
        f(x, y) = sums(x, y);
        if (on_gpu) {
            const Var block_x, block_y, thread_x, thread_y, i, j;
            f.tile(x, y, block_x, block_y, x, y, 64, 64).gpu_blocks(block_x, block_y);
            sums.compute_at(f, block_x).store_in(MemoryType::Register);
            for (Stage stage : {Stage(f), Stage(sums), sums.update()}) {
                stage.tile(x, y, thread_x, thread_y, i, j, 8, 8)
                    .vectorize(i)
                    .gpu_threads(thread_x, thread_y);
            }
            sums.update().split(r, step, term, 8).reorder(i, j, term, thread_x, thread_y, step);
            a.compute_at(sums, step).split(y, y, thread_y, 8).gpu_threads(x, thread_y).unroll(y);
        }
        return f;
    }

    Var x{"x"}, y{"y"};
    Buffer<> left = noise(Float(32), {40, 70}, 1), right = noise(Float(32), {100, 40}, 2);
};

TEST_F(VulkanRegisterTiles, TheTextbookProductKeepsATileInEachThread) {
    const CompiledKernel kernel = compile_kernels(product(true), device_target())[0];
    EXPECT_EQ(largest_private_array(kernel.variants.back().ir).bytes, 8 * 8 * 4);
    EXPECT_EQ(kernel.bindings.size(), 3);
    EXPECT_TRUE(same_as_cpu([&](bool on_gpu) { return product(on_gpu); }, {100, 70}));
    EXPECT_TRUE(simulated_as_cpu([&](bool on_gpu) { return product(on_gpu); }, {64, 64}, {}));
}

TEST_F(VulkanRegisterTiles, AnArrayThatIsStillHugeIsRefusedByName) {
    const RDom r(0, 10000);
    const Var thread;
    Func table("huge_table"), f;
    table(x, y) = x * y;
    f(y) = sum(table(r * 7 % 10000, y));
    f.gpu_tile(y, thread, 8);
    table.compute_at(f, thread).store_in(MemoryType::Stack);
    EXPECT_THAT(error_of([&] { compile_kernels(f); }),
                AllOf(HasSubstr("Func \"huge_table"), HasSubstr("40000 bytes of private memory"),
                      HasSubstr("MemoryType::Heap")));
}

}  // namespace
}  // namespace lanewise::test
