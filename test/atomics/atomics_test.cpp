#include "atomics/lower_atomics.h"

#include "interpreter/kernel_builder.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "lower/verify_lowered.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr int update_count = 512;
constexpr int bins = 7;

using Update = std::function<Expr(const Expr &old, const Expr &value)>;

/// Updates whose result does not depend on their order. Sums of noise are exact in float32.
std::vector<Update> updates_for(Type type) {
    std::vector<Update> updates{[](const Expr &old, const Expr &v) { return min(old, v); },
                                [](const Expr &old, const Expr &v) { return max(old, v); }};
    if (type.is_float()) {
        const Expr step = make_const(type, type.bits() == 16 ? 1 : 1.0 / 64);
        updates.emplace_back(
            [=](const Expr &old, const Expr &v) { return old + floor(v / step) * step; });
        return updates;
    }
    // Signed sums are kept from overflowing, and a few rare bits keep `&` and `|` from filling up.
    const auto addend = [](const Expr &v) {
        return v.type().is_int() && v.type().bits() >= 32 ? v >> 10 : v;
    };
    const auto rare = [](const Expr &v) {
        return select(v % 16 == 0, v & (v >> 3), make_zero(v.type()));
    };
    updates.insert(updates.end(), {[=](const Expr &old, const Expr &v) { return old + addend(v); },
                                   [=](const Expr &old, const Expr &v) { return old - addend(v); },
                                   [=](const Expr &old, const Expr &v) { return old & ~rare(v); },
                                   [=](const Expr &old, const Expr &v) { return old | rare(v); },
                                   [](const Expr &old, const Expr &v) { return old ^ v; }});
    if (type.is_uint()) {
        updates.emplace_back([](const Expr &old, const Expr &v) { return old * (v | 1); });
        updates.emplace_back(
            [](const Expr &old, const Expr &v) { return saturating_add(old, v >> 5); });
    }
    return updates;
}

enum class Memory { Buffer, Shared };

/// One row of bins for each update, all in one kernel. The lanes of a vector often share a bin.
Func histograms(Type type, Memory memory, int lanes, bool on_gpu) {
    const Buffer<> values = noise(type, {update_count}, 1);
    const Buffer<> keys = noise(UInt(8), {update_count}, 2);
    const Var x("x"), y("y");
    const RDom r(0, update_count);
    std::vector<Expr> rows;
    std::vector<Func> stages;
    for (const Update &update : updates_for(type)) {
        Func h("h");
        h(x) = cast(type, x * 3 + 1);
        const Expr bin = cast<int>(keys(r)) % bins;
        h(bin) = update(h(bin), values(r));
        stages.push_back(h);
        rows.push_back(h(x));
    }
    Func f("f");
    f(x, y) = mux(y, rows);
    f.bound(x, 0, bins).bound(y, 0, static_cast<int>(rows.size()));
    if (!on_gpu) {
        for (Func &h : stages) {
            h.compute_root();
        }
        return f;
    }
    const Var block("block");
    f.split(x, block, x, bins).reorder(y, x, block).unroll(y).gpu_blocks(block).gpu_threads(x);
    for (Func &h : stages) {
        const RVar lane("lane"), thread("thread"), outer("outer");
        Stage update = h.update().atomic(true).split(r, outer, lane, lanes).vectorize(lane);
        update.split(outer, outer, thread, 32).gpu_threads(thread);
        if (memory == Memory::Shared) {
            h.compute_at(f, block).store_in(MemoryType::GPUShared).gpu_threads(x);
        } else {
            h.compute_root();
            update.gpu_blocks(outer);
        }
    }
    return f;
}

void check_histograms(Type type, Memory memory, int lanes) {
    const auto build = [&](bool on_gpu) { return histograms(type, memory, lanes, on_gpu); };
    EXPECT_TRUE(same_as_cpu(build, {bins, static_cast<int>(updates_for(type).size())}))
        << type << " at " << lanes << " lanes";
}

TEST(LowerAtomicsVulkan, EveryOperatorOnABuffer) {
    check_histograms(UInt(32), Memory::Buffer, 1);
    check_histograms(Int(32), Memory::Buffer, 4);
    check_histograms(UInt(8), Memory::Buffer, 2);
    check_histograms(Int(16), Memory::Buffer, 1);
    check_histograms(Float(32), Memory::Buffer, 8);
    check_histograms(Float(16), Memory::Buffer, 1);
}

TEST(LowerAtomicsVulkan, EveryOperatorOnSharedMemory) {
    check_histograms(UInt(32), Memory::Shared, 2);
    check_histograms(Int(32), Memory::Shared, 1);
    check_histograms(Int(8), Memory::Shared, 4);
    check_histograms(UInt(16), Memory::Shared, 1);
    check_histograms(Float(32), Memory::Shared, 2);
}

TEST(LowerAtomicsVulkanWideTypes, EveryOperator) {
    check_histograms(UInt(64), Memory::Buffer, 1);
    check_histograms(Int(64), Memory::Shared, 2);
    check_histograms(Float(64), Memory::Buffer, 2);
    check_histograms(Float(64), Memory::Shared, 1);
}

TEST(LowerAtomicsVulkan, LanesReduceIntoOneFlag) {
    const auto build = [](bool on_gpu) {
        const Buffer<> keys = noise(UInt(8), {64, 11});
        const Var y("y"), thread("thread");
        const RDom r(0, 64);
        Func any("any");
        any(y) = cast<bool>(0);
        any(y) = any(y) || keys(r, y) > 252;
        if (on_gpu) {
            const RVar outer("outer"), lane("lane");
            any.gpu_tile(y, thread, 4, TailStrategy::GuardWithIf);
            any.update().atomic().split(r, outer, lane, 8).vectorize(lane);
            any.update().gpu_threads(outer).gpu_blocks(y);
        }
        return any;
    };
    EXPECT_TRUE(same_as_cpu(build, {11}));
}

// Halide puts both Funcs in one shared allocation, so an update also loads from its own buffer.
// It also clamps the bin where it is loaded, but not where it is stored.
TEST(LowerAtomicsVulkan, ATupleIsUpdatedFromOtherSharedValues) {
    const auto build = [](bool on_gpu) {
        const Buffer<> keys = noise(UInt(8), {64});
        const Var x("x"), block("block");
        const RDom r(0, 64);
        Func weight("weight"), sums("sums"), f("f");
        weight(x) = cast<int>(keys(x)) + 1;
        sums(x) = {0, 0.0F, cast<uint8_t>(0)};
        const Expr bin = weight(r) % bins;
        sums(bin) = {sums(bin)[0] + weight(63 - r), sums(bin)[1] + weight(r),
                     sums(bin)[2] + keys(r)};
        f(x) = sums(x);
        if (on_gpu) {
            f.bound(x, 0, bins).split(x, block, x, bins).gpu_blocks(block).gpu_threads(x);
            weight.compute_at(f, block).gpu_threads(x);
            sums.compute_at(f, block).gpu_threads(x).update().atomic().gpu_threads(r);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {bins}));
}

Stmt atomic_update(const std::string &buffer, const Expr &index,
                   const std::function<Expr(const Expr &)> &update, Type type = Int(32)) {
    return Atomic::make("f", "", store(buffer, index, update(load(buffer, index, type))));
}

/// "plain", "loop", or the name of the intrinsic, for the one update in `kernel`.
std::string lowered_form(const Stmt &kernel) {
    const Stmt lowered = lower_atomics(kernel, vulkan_profile(all_types_target()));
    verify_atomics_lowered(lowered);
    std::string form =
        fmt::format("{}", fmt::streamed(lowered)).find("atomic (") == std::string::npos ? "plain"
                                                                                        : "loop";
    for_each_device_node(lowered, [&](const Expr &e, const std::string &) {
        if (e.as<Call>() && atomic_buffer(e.as<Call>())) {
            form = e.as<Call>()->name;
        }
    });
    return form;
}

TEST(LowerAtomics, NativeOperationsAreUsedWhereTheyExist) {
    const Expr v = load("in", thread_id());
    const auto form = [&](const std::function<Expr(const Expr &)> &update, Type type = Int(32)) {
        return lowered_form(make_kernel(2, 8, 0, {atomic_update("out", 0, update, type)}));
    };
    EXPECT_EQ(form([&](const Expr &old) { return (v + old) - 3; }), "lanewise_atomic_add");
    EXPECT_EQ(form([&](const Expr &old) { return old - v; }, Int(64)), "lanewise_atomic_add");
    EXPECT_EQ(form([&](const Expr &old) { return min(min(old, v), 9); }), "lanewise_atomic_min");
    EXPECT_EQ(form([&](const Expr &old) { return max(v, old); }), "lanewise_atomic_max");
    EXPECT_EQ(form([&](const Expr &old) { return old & v; }), "lanewise_atomic_and");
    EXPECT_EQ(form([&](const Expr &old) { return old | v; }), "lanewise_atomic_or");
    EXPECT_EQ(form([&](const Expr &old) { return old ^ v; }), "lanewise_atomic_xor");
    EXPECT_EQ(form([&](const Expr &old) { return v - old; }), "loop");
    EXPECT_EQ(form([&](const Expr &old) { return old + old * v; }), "loop");
    EXPECT_EQ(form([&](const Expr &old) { return min(old + v, 9); }), "loop");
    EXPECT_EQ(form([&](const Expr &old) { return old + 1; }, Float(32)), "lanewise_atomic_add");
    EXPECT_EQ(form([&](const Expr &old) { return old * 2; }, Float(32)), "loop");
    EXPECT_EQ(form([&](const Expr &old) { return old + 1; }, UInt(8)), "loop");
}

TEST(LowerAtomics, AChainOfOneOperationKeepsItsValue) {
    const auto update = [](const Expr &old) { return (thread_id() + (old - 5)) - block_id(); };
    Interpreter machine;
    machine.set_buffer("out", std::vector<int>{1000});
    machine.run(lower_atomics(make_kernel(2, 4, 0, {atomic_update("out", 0, update)}),
                              vulkan_profile(core_target())));
    EXPECT_EQ(machine.buffer<int>("out")[0], 1000 + 2 * 6 - 8 * 5 - 4);
}

TEST(LowerAtomics, TheLoadMayNameTheElementInAnotherWay) {
    // Both indices are 1, unless `shift` moves the load.
    const Expr own = clamp(load("in", 0), 0, 3) + int_var("shift");
    const auto result = [&](const Expr &value, int shift, const std::string &form) {
        const Stmt update = Atomic::make("f", "", store("out", load("in", 0), value));
        const Stmt kernel = make_kernel(1, shift == 0 ? 3 : 1, 0, {update});
        EXPECT_EQ(lowered_form(kernel), form);
        Interpreter machine;
        machine.set("shift", shift).set_buffer("in", std::vector<int>{1});
        machine.set_buffer("out", std::vector<int>{7, 10, 100});
        machine.run(lower_atomics(kernel, vulkan_profile(core_target())));
        return machine.buffer<int>("out")[1];
    };
    EXPECT_EQ(result(load("out", own) + 2, 0, "lanewise_atomic_add"), 16);
    EXPECT_EQ(result(load("out", own) + 2, 1, "lanewise_atomic_add"), 102);
    EXPECT_EQ(result(load("out", own) + load("out", 0), 0, "loop"), 31);
    EXPECT_EQ(result(load("out", own) * 2, 0, "loop"), 80);
    EXPECT_EQ(result(load("out", own) * 2, 1, "loop"), 200);
}

TEST(LowerAtomics, OnlyAThreadsOwnElementsAreUpdatedPlainly) {
    const auto increment = [](const std::string &buffer, const Expr &index) {
        return atomic_update(buffer, index, [](const Expr &old) { return old + 1; });
    };
    const auto form = [](const Stmt &body) {
        return lowered_form(make_kernel(int_var("n"), 8, 64, {body}));
    };
    const std::string contended = "lanewise_atomic_add";
    const Expr id = block_id() * 8 + thread_id();
    EXPECT_EQ(form(increment("out", id + int_var("offset"))), "plain");
    EXPECT_EQ(form(increment("out", Ramp::make(id * 4, 1, 4))), "plain");
    EXPECT_EQ(form(serial_loop("r", 9, increment("shared", 7 - thread_id()))), "plain");
    EXPECT_EQ(form(Allocate::make("own", Int(32), MemoryType::Register, {4}, const_true(),
                                  increment("own", load("in", id)))),
              "plain");
    EXPECT_EQ(form(increment("out", thread_id())), contended);
    EXPECT_EQ(form(increment("out", block_id() * 7 + thread_id())), contended);
    EXPECT_EQ(form(increment("out", Ramp::make(id * 3, 1, 4))), contended);
    EXPECT_EQ(form(increment("out", id + load("in", id))), contended);
    EXPECT_EQ(form(increment("out", min(id, int_var("last")))), contended);
    EXPECT_EQ(form(serial_loop("r", 2, increment("out", id + int_var("r")))), contended);
    EXPECT_EQ(form(Block::make(increment("out", id), increment("out", id + 1))), contended);
}

TEST(LowerAtomics, RefusalsNameTheFuncAndTheWayOut) {
    const Var x("x");
    const RDom r(0, 64);
    const RVar block("block"), thread("thread");
    Func best("best");
    best(x) = {0, 0};
    best(x) = {max(best(x)[0], r * 7 % 64), select(r * 7 % 64 > best(x)[0], r, best(x)[1])};
    best.update().atomic(true).gpu_tile(r, block, thread, 8);
    EXPECT_THAT(error_of([&] { compile_kernels(best); }),
                AllOf(HasSubstr("best"), HasSubstr("needs a mutex")));

    Func total("total");
    total(x) = cast<double>(0);
    total(x) += r;
    total.update().atomic().gpu_tile(r, block, thread, 8);
    const Target target = core_target().with_feature(Target::VulkanFloat64);
    EXPECT_THAT(error_of([&] { compile_kernels(total, target); }),
                AllOf(HasSubstr("total"), HasSubstr("vk_int64")));
}

TEST(LowerAtomics, TheCheckerRejectsAnUpdateThatWasNotLowered) {
    const Stmt update = atomic_update("out", 0, [](const Expr &old) { return old * 2; });
    EXPECT_THROW(verify_atomics_lowered(make_kernel(1, 2, 0, {update})), InternalError);
}

}  // namespace
}  // namespace lanewise::test
