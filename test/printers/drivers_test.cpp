// The stand-in drivers have to refuse what the real ones would.
#include "printers/drivers.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

std::string complaint_of(void (*driver)(const Launch &), const std::string &source) {
    return error_of<std::runtime_error>([&] {
        driver({source, "_entry", {1, 1, 1}, {2, 1, 1}, 0, {}, {}});
    });
}

std::string complaint_of_metal(const std::string &body) {
    return complaint_of(run_metal, "#include <metal_stdlib>\nusing namespace metal;\n"
                                   "kernel void _entry(uint3, uint3 id, threadgroup int4 *) {\n" +
                                       body + "\n}\n");
}

TEST(ApisDrivers, MetalRefusesIllegalTypesAndDivergentBarriers) {
    using testing::HasSubstr;
    EXPECT_THAT(complaint_of_metal("float8 a;\n long b;\n uint4 c = int4(1);\n min(1, 1u);"),
                testing::AllOf(HasSubstr("'float8'"), HasSubstr("poisoned"),
                               HasSubstr("no viable conversion"), HasSubstr("call to 'min'")));
    EXPECT_THAT(complaint_of_metal("if (id.x) threadgroup_barrier(mem_flags::mem_none);"),
                HasSubstr("others waited"));
}

TEST(ApisDrivers, WgslAndHlslRefuseWideVectors) {
    EXPECT_THAT(complaint_of(run_wgsl, "fn f(a : vec8<f32>) {}"), testing::HasSubstr("vec8"));
    EXPECT_THAT(complaint_of(compile_hlsl, "[numthreads(1, 1, 1)] void _entry() { float8 a; }"),
                testing::HasSubstr("ERROR"));
}

}  // namespace
}  // namespace lanewise::test
