#include "diagnose/halide_lowering.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>
#include <regex>

namespace lanewise::test {
namespace {

/// The statement's text, less the numbers that keep temporary names apart.
std::string canonical_text(const Stmt &s) {
    std::ostringstream text;
    text << s;
    return std::regex_replace(text.str(), std::regex(R"(\b([a-z])\d+\b|\$\d+)"), "$1");
}

TEST(HalideLowering, UnchangedItGivesWhatHalideGivesACustomPass) {
    const Var x("x"), y("y"), xi("xi"), yi("yi"), lane("lane");
    Param<int> bias("bias");
    const ImageParam input(UInt(8), 2, "input");
    const RDom r(0, 3);
    Func table("table"), rows("rows"), sum("sum"), f("f");
    table(x) = x * bias;
    rows(x, y) = table(BoundaryConditions::repeat_edge(input)(x, y));
    sum(x, y) = {0, 0.0F};
    sum(x, y) = {sum(x, y)[0] + rows(x + r, y), sum(x, y)[1] + r};
    f(x, y) = sum(x, y)[0] + sum(2 * x, y)[1];
    f.split(x, x, lane, 4, TailStrategy::GuardWithIf).vectorize(lane).gpu_tile(x, y, xi, yi, 8, 4);
    sum.compute_at(f, xi).update().unroll(r);
    rows.compute_at(f, x).gpu_threads(x, y);
    table.compute_root().trace_stores();

    for (const char *features : {"", "-profile-strict_float", "-no_asserts"}) {
        const Target target(std::string("x86-64-linux-vulkan") + features);
        struct StoppingPass : IRMutator {
            using IRMutator::mutate;
            Stmt mutate(const Stmt &s) override {
                seen = s;
                return Evaluate::make(0);
            }
            Stmt seen;
        } halides;
        Pipeline pipeline(f);
        pipeline.add_requirement(bias < 100, "the bias is", bias);
        pipeline.add_custom_lowering_pass(&halides, nullptr);
        pipeline.compile_to_module({input, bias}, "named", target);

        HalideLowering lowering({f.function()}, target, settings_of(halides.seen));
        const Stmt ours = lowering.finish(lowering.lower_to_thread_loops(
            lowering.lower_to_realizations(lowering.lower_to_loops())));
        EXPECT_EQ(canonical_text(ours), canonical_text(halides.seen)) << features;
    }
}

}  // namespace
}  // namespace lanewise::test
