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

TEST(ApisDrivers, WgslAndHlslRefuseWideVectors) {
    EXPECT_THAT(complaint_of(run_wgsl, "fn f(a : vec8<f32>) {}"), testing::HasSubstr("vec8"));
    EXPECT_THAT(complaint_of(compile_hlsl, "[numthreads(1, 1, 1)] void _entry() { float8 a; }"),
                testing::HasSubstr("ERROR"));
}

}  // namespace
}  // namespace lanewise::test
