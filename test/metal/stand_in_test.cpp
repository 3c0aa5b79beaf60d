// The stand-in has to reject a wrong program of each kind, and to accept its nearest right one.
#include "metal/compile_metal.h"
#include "printers/drivers.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

std::string complaint_about(const std::string &body) {
    std::string memory(64, '\0');
    const std::string source = "#include <metal_stdlib>\nusing namespace metal;\n"
                               "kernel void entry(constant int *words [[buffer(0)]],\n"
                               "device uchar *bytes [[buffer(1)]],\n"
                               "uint3 id [[thread_position_in_threadgroup]]) {\n"
                               "  threadgroup int tile[4];\n" +
                               body + "\n}\n";
    return error_of<std::runtime_error>([&] {
        run_metal({source, "entry", {1, 1, 1}, {4, 1, 1}, 0, {1}, {{&memory, 0}}});
    });
}

struct Twins {
    const char *wrong, *right, *complaint;
};

void expect_only_the_wrong_to_fail(const std::vector<Twins> &all) {
    std::string right;
    for (const Twins &twins : all) {
        EXPECT_THAT(complaint_about(twins.wrong), testing::HasSubstr(twins.complaint))
            << twins.wrong;
        right += std::string("{ ") + twins.right + " }\n";
    }
    EXPECT_EQ(complaint_about(right), "no error");
}

TEST(ApisMetalStandIn, TypesAndOverloads) {
    expect_only_the_wrong_to_fail({
        {"float8 a;", "float4 a;", "float8"},
        {"double a;", "long a;", "poisoned"},
        {"uint4 a = int4(1);", "uint4 a = uint4(int4(1));", "conversion"},
        {"int2(1, 1.5f);", "int2(1, 2);", "no matching function"},
        {"int2(1, 2).z;", "int3(1, 2, 3).z;", "no member"},
        {"min(1, 1u);", "min(1, 1);", "no matching function"},
        {"int2(1) + uint2(1u);", "int2(1) + int2(1);", "no match for"},
        {"as_type<float>(short(1));", "as_type<half>(short(1));", "no matching function"},
        {"tile[0] = words[0] + 2147483647;", "tile[0] = words[0] + 2147483646;", "overflows"},
        {"tile[0] = 1 / (words[0] - 1);", "tile[0] = 1 / words[0];", "division"},
    });
}

TEST(ApisMetalStandIn, AddressSpacesAlignmentAndBounds) {
    expect_only_the_wrong_to_fail({
        {"(device int *)tile;", "(threadgroup uint *)tile;", "no matching function"},
        {"int *p = tile;", "threadgroup int *p = tile;", "cannot convert"},
        {"words[0] = 1;", "bytes[0] = 1;", "read-only"},
        {"((device uint4 *)(bytes + 4))[0];", "((device uint4 *)(bytes + 16))[0];", "not aligned"},
        {"((device uint4 *)bytes)[4];", "((device uint4 *)bytes)[3];", "outside its buffer"},
        {"tile[id.x + 1] = 0;", "tile[id.x] = 0;", "threadgroup array"},
        {"int a[2]; a[words[0] + 2] = 0;", "int a[2]; a[words[0]] = 0;", "thread's array"},
    });
}

TEST(ApisMetalStandIn, Atomics) {
    const char *float_sum =
        "atomic_fetch_add_explicit((device atomic_float *)bytes, 1.0f, memory_order_relaxed);";
    expect_only_the_wrong_to_fail({
        {"atomic_fetch_add_explicit(tile, 1, memory_order_relaxed);",
         "atomic_fetch_add_explicit((threadgroup atomic_int *)tile, 1, memory_order_relaxed);",
         "no matching function"},
        {"atomic_load_explicit((device atomic_int *)bytes, memory_order_seq_cst);",
         "atomic_load_explicit((device atomic_int *)bytes, memory_order_relaxed);", "seq_cst"},
        {"atomic_fetch_add_explicit((threadgroup atomic_float *)tile, 1.0f, memory_order_relaxed);",
         float_sum, "no matching function"},
    });
    const ScopedValue<int> older(metal_version, 230);
    EXPECT_THAT(complaint_about(float_sum), testing::HasSubstr("atomic_float"));
}

TEST(ApisMetalStandIn, BarriersAndSimdGroups) {
    expect_only_the_wrong_to_fail({
        {"if (id.x) threadgroup_barrier(mem_flags::mem_none);",
         "if (words[0]) threadgroup_barrier(mem_flags::mem_none);", "only some"},
        {"if (id.x) simd_shuffle(1, ushort(0));", "if (id.x) simd_shuffle(1, ushort(1));",
         "not active"},
        // The right one would leave its array if the sum were not that of the active lanes.
        {"simd_sum(1l);", "if (id.x > 1) tile[(simd_sum(int(id.x)) - 5) * 4] = 0;",
         "no matching function"},
    });
}

}  // namespace
}  // namespace lanewise::test
