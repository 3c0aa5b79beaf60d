#include "fuzz/simulated_device.h"
#include "matrices/tiles.h"
#include "runtime/session.h"
#include "spirv/current_validator.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

/// `f = sums`, where `sums` is the product of two matrices of 70 terms.
struct Product {
    Product(Type type, const std::function<Expr(const Expr &, const Expr &)> &multiply = nullptr) {
        const Buffer<> left = noise(type, {70, 64}, 1), right = noise(type, {80, 70}, 2);
        const Type wide = type.with_bits(32);
        a(x, y) = left(x, y);
        sums(x, y) += multiply ? multiply(a(r, y), right(x, r))
                               : cast(wide, a(r, y)) * cast(wide, right(x, r));
        f(x, y) = sums(x, y);
    }

    /// Each of 8 x 8 threads has `side` x `side` sums.
    Func in_threads(int side = 4) {
        f.tile(x, y, i, j, side, side)
            .vectorize(i)
            .unroll(j)
            .gpu_tile(x, y, thread_x, thread_y, 8, 8, TailStrategy::GuardWithIf);
        sums.compute_at(f, thread_x);
        return f;
    }

    /// The textbook schedule.
    Func staged() {
        const Var block_x, block_y;
        const RVar step, term;
        f.tile(x, y, block_x, block_y, x, y, 32, 32).gpu_blocks(block_x, block_y);
        sums.compute_at(f, block_x).store_in(MemoryType::Register);
        for (Stage stage : {Stage(f), Stage(sums), sums.update()}) {
            stage.tile(x, y, thread_x, thread_y, i, j, 4, 4)
                .vectorize(i)
                .gpu_threads(thread_x, thread_y);
        }
        sums.update().split(r, step, term, 8).reorder(i, j, term, thread_x, thread_y, step);
        a.compute_at(sums, step).split(y, y, thread_y, 8).gpu_threads(x, thread_y);
        return f;
    }

    Var x{"x"}, y{"y"}, i, j, thread_x, thread_y;
    RDom r{0, 70};
    Func a{"a"}, sums{"sums"}, f{"f"};
};

SimulatedDevice device_with_matrices(Type type) {
    const table::Component factor = component_of(type);
    return {32,
            {{{factor, factor},
              component_of(type.with_bits(32)),
              16,
              16,
              type.bits() == 8 ? 32U : 16U}}};
}

TEST(VulkanWideTypesMatrices, BothUsualSchedulesGetThemAndRunWithoutThem) {
    for (const Type type : {Float(16), Int(8), UInt(8)}) {
        for (const bool is_staged : {false, true}) {
            const auto build = [&](bool on_gpu) {
                Product product(type);
                return !on_gpu ? product.f : is_staged ? product.staged() : product.in_threads();
            };
            EXPECT_TRUE(same_as_cpu(build, {44, 36})) << type;
            Simulation run;
            EXPECT_TRUE(simulated_as_cpu(build, {44, 36}, device_with_matrices(type), &run))
                << type;
            EXPECT_TRUE(run.used_matrices);
            EXPECT_TRUE(simulated_as_cpu(build, {32, 32}, {}, &run)) << type;
            EXPECT_FALSE(run.used_matrices);
        }
    }
}

/// The suites run on a recent lavapipe too, and set this, so that real matrices are known to run.
TEST(VulkanWideTypesMatrices, TheDriverIsAskedForItsShapes) {
    device_target();
    const runtime::Adapter adapter = runtime::Session().context().device.adapter();
    const bool has_matrices = (adapter.info.features & table::Matrices) != 0;
    EXPECT_EQ(adapter.subgroups.matrices.empty(), !has_matrices);
    const table::Product product{{table::Component::Float16, table::Component::Float16},
                                 table::Component::Float32,
                                 32,
                                 32,
                                 64,
                                 32,
                                 {1, 0},
                                 64};
    EXPECT_TRUE(get_env_variable("LANEWISE_TEST_MATRICES").empty() ||
                runtime::plan_subgroups(adapter.subgroups, 64, 1, product));
}

TEST(Matrices, OnlyTheFirstVariantsNeedThemAndACurrentValidatorPassesThose) {
    for (const Type type : {Float(16), Int(8)}) {
        const CompiledKernel kernel = compile_kernels(Product(type).staged(), core_target())[0];
        EXPECT_TRUE(kernel.uses_matrices);
        EXPECT_THAT(summary(kernel), HasSubstr("cooperative matrices: used"));
        EXPECT_THAT(kernel.variants[0].features, Contains("cooperativeMatrix"));
        EXPECT_THAT(kernel.features, IsEmpty());
        EXPECT_NE(spirv_text(kernel.variants[0]), "");
        for (const KernelVariant &variant : kernel.variants) {
            EXPECT_TRUE(passes_current_validator(variant.spirv));
        }
    }
}

std::string obstacle_in(const Func &f, const Target &target = all_types_target(),
                        const Options &options = {}) {
    const CompiledKernel kernel = compile_kernels(f, target, options).back();
    EXPECT_FALSE(kernel.uses_matrices);
    EXPECT_THAT(summary(kernel), HasSubstr(kernel.no_matrices_because));
    return kernel.no_matrices_because;
}

TEST(Matrices, TheAlgorithmMayStandInTheWay) {
    EXPECT_THAT(obstacle_in(Product(Float(32)).in_threads()),
                HasSubstr("it multiplies float32 by float32"));
    const auto narrow = [](Type type) {
        return [=](const Expr &a, const Expr &b) { return cast(type, a * b); };
    };
    EXPECT_THAT(obstacle_in(Product(Float(16), narrow(Float(32))).in_threads()),
                HasSubstr("by float16 in float16"));
    EXPECT_THAT(obstacle_in(Product(Int(8), narrow(Int(32))).in_threads()),
                HasSubstr("by int8 in int8"));
    EXPECT_THAT(obstacle_in(Product(Float(16)).in_threads(),
                            all_types_target().with_feature(Target::StrictFloat)),
                HasSubstr("strict_float"));
    const auto checked = [](const Expr &a, const Expr &b) {
        return cast<int>(require(a != 3, a)) * b;
    };
    EXPECT_THAT(obstacle_in(Product(Int(8), checked).in_threads()), HasSubstr("has a check"));
    const auto in_16_bits = [](const Expr &a, const Expr &b) {
        return cast<int>(cast<int16_t>(a) * b);
    };
    EXPECT_TRUE(compile_kernels(Product(Int(8), in_16_bits).in_threads())[0].uses_matrices);
}

TEST(Matrices, TheScheduleMayStandInTheWay) {
    EXPECT_THAT(obstacle_in(Product(Int(8)).in_threads(1)), HasSubstr("Give each thread 4 to 128"));
    Product alone(Int(8));
    alone.sums.gpu_tile(alone.x, alone.y, alone.i, alone.j, 8, 8)
        .update()
        .gpu_tile(alone.x, alone.y, alone.i, alone.j, 8, 8);
    EXPECT_THAT(obstacle_in(alone.sums), HasSubstr("it is a kernel of its own"));
    Options off;
    off.disabled_passes = {"use_cooperative_matrices"};
    EXPECT_THAT(obstacle_in(Product(Int(8)).in_threads(), core_target(), off),
                HasSubstr("disabled_passes"));

    Product stencil(Int(8));
    stencil.f = Func("rows");
    stencil.f(stencil.x, stencil.y) =
        stencil.sums(stencil.x, stencil.y) - stencil.sums(stencil.x, stencil.y + 1);
    EXPECT_THAT(obstacle_in(stencil.in_threads()), HasSubstr("combines several of its rows"));
}

TEST(Matrices, AKernelWithoutASumOfProductsSaysNothingOfThem) {
    EXPECT_EQ(
        obstacle_in(Product(Int(8), [](const Expr &a, const Expr &b) { return cast<int>(a) + b; })
                        .in_threads()),
        "");
}

}  // namespace
}  // namespace lanewise::test
