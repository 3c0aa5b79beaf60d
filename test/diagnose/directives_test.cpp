#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

// Every scheduling directive of Halide's, on a Func inside a kernel. Each either gives the CPU's
// result, or is refused as the user's mistake.

/// `f` is tiled over the GPU, and `g` is computed at `level`, one of its loops. So is `h`, its
/// twin.
struct Stages {
    Var x{"x"}, y{"y"}, xo{"xo"}, yo{"yo"}, xi{"xi"}, yi{"yi"}, row{"row"}, u{"u"}, v{"v"}, level;
    RDom r{0, 4};
    Buffer<> input = noise(Int(16), {48, 40});
    Func g{"g"}, h{"h"}, f{"f"};
};

struct Directive {
    const char *name;
    std::function<void(Stages &)> apply;
    /// What the error has to say, or null if the directive works.
    const char *refusal = nullptr;
};

#define APPLY(code) [](Stages &s) { code; }

const std::vector<Directive> directives{
    {"align_bounds", APPLY(s.g.align_bounds(s.x, 4))},
    {"align_extent", APPLY(s.g.align_extent(s.x, 4))},
    {"align_storage", APPLY(s.g.align_storage(s.x, 8))},
    {"allow_race_conditions", APPLY(s.g.update().allow_race_conditions().vectorize(s.x, 2))},
    {"partition",
     APPLY(s.g.split(s.x, s.u, s.v, 2, TailStrategy::GuardWithIf).partition(s.u, Partition::Auto))},
    {"async", APPLY(s.g.async())},
    {"atomic", APPLY(s.g.update().atomic().vectorize(s.r))},
    {"atomic_parallel", APPLY(s.g.update().atomic().parallel(s.r))},
    {"bound", APPLY(s.g.bound(s.x, 0, 40))},
    {"bound_extent", APPLY(s.g.bound_extent(s.x, 12))},
    {"bound_storage", APPLY(s.g.bound_storage(s.x, 12))},
    {"compute_inline", APPLY(s.h.compute_inline())},
    {"compute_with", APPLY(s.h.compute_with(s.g, s.y))},
    {"fold_storage", APPLY(s.h.store_at(s.f, s.xi).compute_at(s.f, s.row).fold_storage(s.y, 2))},
    {"fuse", APPLY(s.g.fuse(s.x, s.y, s.u))},
    {"gpu_blocks", APPLY(s.g.gpu_blocks(s.y)), "GPU block|gpu_block"},
    {"gpu_lanes", APPLY(s.g.gpu_lanes(s.x))},
    {"gpu_single_thread", APPLY(s.g.gpu_single_thread()), "GPU block|gpu_block"},
    {"gpu_threads", APPLY(s.g.gpu_threads(s.x))},
    {"hexagon", APPLY(s.g.hexagon(s.y)), "Hexagon"},
    {"hoist_storage", APPLY(s.h.compute_at(s.f, s.row).hoist_storage(s.f, s.xi))},
    {"hoist_storage_root", APPLY(s.g.hoist_storage_root()), "race condition"},
    {"memoize", APPLY(s.h.memoize()), "[Mm]emoiz"},
    {"never_partition", APPLY(s.g.never_partition_all())},
    {"no_profiling", APPLY(s.g.no_profiling())},
    {"parallel", APPLY(s.g.parallel(s.y))},
    {"parallel_tasks", APPLY(s.g.parallel(s.x, 2))},
    {"prefetch", APPLY(s.f.prefetch(s.h.compute_root(), s.row, s.row, 1))},
    {"rename", APPLY(s.g.rename(s.x, s.u))},
    {"reorder", APPLY(s.g.reorder(s.y, s.x))},
    {"reorder_storage", APPLY(s.g.reorder_storage(s.y, s.x))},
    {"rfactor", APPLY(s.g.update().rfactor(s.r, s.u).compute_at(s.f, s.level))},
    {"ring_buffer",
     APPLY(s.h.compute_at(s.f, s.row).hoist_storage(s.f, s.xi).ring_buffer(2).async())},
    {"serial", APPLY(s.g.serial(s.x))},
    {"specialize", APPLY(s.g.specialize(s.f.output_buffer().width() > 8).vectorize(s.x, 2))},
    {"store_at", APPLY(s.h.store_at(s.f, s.xi).compute_at(s.f, s.row))},
    {"store_in_AMXTile", APPLY(s.g.store_in(MemoryType::AMXTile)), "must live in"},
    {"store_in_GPUShared", APPLY(s.g.store_in(MemoryType::GPUShared))},
    {"store_in_GPUTexture", APPLY(s.g.store_in(MemoryType::GPUTexture)), "GPUTexture"},
    {"store_in_Heap", APPLY(s.g.store_in(MemoryType::Heap))},
    {"store_in_LockedCache", APPLY(s.g.store_in(MemoryType::LockedCache)), "must live in"},
    {"store_in_Register", APPLY(s.g.store_in(MemoryType::Register))},
    {"store_in_Stack", APPLY(s.g.store_in(MemoryType::Stack))},
    {"store_in_VTCM", APPLY(s.g.store_in(MemoryType::VTCM)), "must live in"},
    {"store_root", APPLY(s.g.store_root()), "race condition"},
    {"tile", APPLY(s.g.tile(s.x, s.y, s.u, s.v, 2, 2))},
    {"trace_loads", APPLY(s.g.trace_loads()), "traced"},
    {"trace_realizations", APPLY(s.g.trace_realizations()), "traced"},
    {"trace_stores", APPLY(s.g.trace_stores()), "traced"},
    {"unroll", APPLY(s.g.unroll(s.x, 2))},
    {"vectorize", APPLY(s.g.vectorize(s.x, 2))},
    {"debug_to_file", APPLY(s.g.debug_to_file("never_written.tmp")), "debug_to_file"},
};

#undef APPLY

class VulkanDirectives : public testing::TestWithParam<Directive> {};

TEST_P(VulkanDirectives, WorksOrIsTheUsersMistake) {
    for (const bool in_thread : {false, true}) {
        const auto build = [&](bool on_gpu) {
            Stages s;
            s.g(s.x, s.y) = s.x + s.y;
            s.g(s.x, s.y) += s.input(s.x + s.r, s.y);
            s.h(s.x, s.y) = s.x * s.y;
            s.f(s.x, s.y) = s.g(s.x, s.y) - s.g(s.x + 1, s.y) + s.h(s.x, s.y) * s.h(s.x, s.y + 1);
            if (on_gpu) {
                s.level = in_thread ? s.xi : s.xo;
                s.f.split(s.y, s.y, s.row, 2)
                    .reorder(s.row, s.x, s.y)
                    .gpu_tile(s.x, s.y, s.xo, s.yo, s.xi, s.yi, 8, 4);
                s.g.compute_at(s.f, s.level);
                s.h.compute_at(s.f, s.level);
                GetParam().apply(s);
            }
            return s.f;
        };
        if (GetParam().refusal) {
            EXPECT_THAT(error_of([&] {
                            run_on_device(build(true), {32, 16});
                        }),
                        testing::ContainsRegex(GetParam().refusal));
        } else {
            EXPECT_TRUE(same_as_cpu(build, {32, 16})) << (in_thread ? "in a thread" : "in a block");
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, VulkanDirectives, testing::ValuesIn(directives),
                         [](const auto &info) { return info.param.name; });

}  // namespace
}  // namespace lanewise::test
