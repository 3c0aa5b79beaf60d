import re

import numpy as np
import pytest
from device import LANES, TABLE, THREADS
from large_modules import SHAPES
from shaders import assemble, compile_glsl, disassemble, glsl, kinds, optimize, pipe, validate

import lanewise

IDS = np.arange(THREADS)
BEFORE = """#define id gl_GlobalInvocationID.x
#define limit origin.x
#define result data[id * 4]
uint exchange(uint x) { tile[lane] = x; barrier(); x = tile[lane ^ 1]; barrier(); return x; }
uint exchange_or_nine(uint x) { if (id >= limit) return 9; return exchange(x); }
void sum(uint count, inout uint x) { for (uint i = 0; i < count; i++) x += exchange(id); }
uint entry(uint i) { return table[i]; }
struct Work { uint own[4]; uint count; };
uint half_of(uint x) { return (x + 1) / 2; }
"""

# A body, and its result in range and out of range. `n` is 3, and each limit is even.
CASES = {
    "return": ("if (id >= limit) return; result = exchange(id);", IDS ^ 1, 0),
    "last words": ("if (id >= limit) { result = 7; return; } result = exchange(id);", IDS ^ 1, 7),
    "guard": ("uint x = 4; if (id < limit) x = exchange(id); result = x;", IDS ^ 1, 4),
    "return in a call": ("result = exchange_or_nine(id) + 1;", (IDS ^ 1) + 1, 10),
    "loop in a call": (
        "if (id >= limit) return; uint x = 0; sum(half_of(n), x); result = x;",
        2 * (IDS ^ 1),
        0,
    ),
    "return in a loop": (
        "for (uint i = 0; i < n; i++) { result += exchange(id); if (id >= limit) return; }",
        3 * (IDS ^ 1),
        IDS ^ 1,
    ),
    "return from a loop of its own": (
        """for (uint i = 0; i <= lane; i++) { result++; if (id >= limit) return; }
        result += exchange(1);""",
        IDS % LANES + 2,
        1,
    ),
    "counter after a guard": (
        "uint i = 0; if (id < limit) { for (; i < n; i++) barrier(); } result = i;",
        3,
        0,
    ),
    "steered by a buffer": (
        """if (id >= limit) return;
        for (uint i = 0; i < table[n] % 4 + 1; i++) result += exchange(1);""",
        TABLE[3] % 4 + 1,
        0,
    ),
    "steered by a vote": (
        """if (id >= limit) return; if (lane == 0) flag = n; barrier();
        if (flag == 3) result = exchange(5);""",
        5,
        0,
    ),
    "a counter in a vector": (
        """if (id >= limit) return; uvec2 p = uvec2(table[id], 0);
        for (p.y = 0; p.y < n; p.y++) barrier(); result = p.x + p.y;""",
        TABLE[IDS] + 3,
        0,
    ),
    "a bound in a struct": (
        """if (id >= limit) return; Work w; w.count = n; w.own[lane & 3] = table[id];
        for (uint k = 0; k < w.count; k++) barrier(); result = w.own[lane & 3];""",
        TABLE[IDS],
        0,
    ),
    "one function for work and for steering": (
        """uint x = entry(id); if (id >= limit) return; x += entry(id);
        for (uint k = 0; k <= entry(n) % 3; k++) barrier(); result = x;""",
        2 * TABLE[IDS],
        0,
    ),
    "second return behind a load": (
        "if (id >= limit) return; if (table[id] == 5000) return; result = exchange(id);",
        IDS ^ 1,
        0,
    ),
}


def build(body, *flags):
    return compile_glsl(glsl(body, BEFORE), *flags)


def repaired(module):
    report = lanewise.repair(module)
    assert report.left == []
    assert report.repaired == lanewise.audit(module).findings != []
    assert kinds(report.spirv) == set()
    validate(report.spirv)
    return report.spirv


@pytest.mark.parametrize("prepare", [bytes, optimize])
@pytest.mark.parametrize("name", CASES)
def test_an_early_return_is_repaired(device, name, prepare):
    body, in_range, out_of_range = CASES[name]
    module = prepare(build(body))
    output = repaired(module)

    everyone = (THREADS, 0, 0, 0)
    np.testing.assert_array_equal(device.run(output, 3, everyone), device.run(module, 3, everyone))
    for limit in [THREADS, 150, 64, 0]:
        actual = device.run(output, 3, (limit, 0, 0, 0))[1::4]
        np.testing.assert_array_equal(actual, np.where(limit > IDS, in_range, out_of_range))


def test_a_loop_that_fills_another_component_does_not_steer(device):
    body = """if (id >= limit) return; uvec2 v = uvec2(n, 0);
        for (uint i = 0; i < limit - id; i++) v.y += 2;
        for (uint k = 0; k < v.x; k++) barrier(); result = v.y;"""
    actual = device.run(repaired(build(body)), 3, (150, 0, 0, 0))[1::4]

    np.testing.assert_array_equal(actual, 2 * np.maximum(150 - IDS, 0))
    # The optimizer carries the whole vector through the loop, which is endless out of range.
    assert "its own" in lanewise.repair(optimize(build(body))).left[0].reason


def counting_loads_of_the_table(module):
    """Adds to `size` at each load of `table`."""
    text = disassemble(module)
    table = re.search(r"(%\w+) = OpVariable %_ptr_StorageBuffer_Table", text)[1]
    data = re.search(r"(%\w+) = OpVariable %_ptr_StorageBuffer_Data", text)[1]
    for pointer in re.findall(rf"(%\w+) = OpAccessChain \S+ {table} ", text):
        count = rf"""\g<0> \1_at = OpAccessChain %_ptr_StorageBuffer_uint {data} %int_0
            \1_old = OpAtomicIAdd %uint \1_at %uint_1 %uint_0 %uint_1 """
        text = re.sub(rf"(%\w+) = OpLoad %uint {pointer}\n", count, text)
    return pipe(["spirv-as", "--target-env", "spv1.3"], text.encode())


@pytest.mark.parametrize("prepare", [bytes, optimize])
def test_an_invocation_that_has_left_loads_only_what_steers(device, prepare):
    body = """if (id >= limit) return; uint x = table[id]; result = x;
        x = table[n] & 1; for (uint i = 0; i <= x; i++) barrier();"""
    output = counting_loads_of_the_table(repaired(prepare(build(body))))

    # The second workgroup steers as a whole, and the third has nothing to steer.
    assert device.run(output, 3, (70, 0, 0, 0))[0] == 70 + 2 * LANES


def test_a_loop_that_the_return_was_to_prevent_does_not_run(device):
    body = """if (id >= limit || n == 0) return;
        for (uint i = 0; i < table[0] + 1; i += n) { barrier(); result++; }"""
    module = build(body)

    assert device.run(counting_loads_of_the_table(repaired(module)), 0, (70, 0, 0, 0))[0] == 0
    assert "4 more bytes of shared memory" in lanewise.repair(module).remarks[0]


def test_a_loop_of_literals_needs_no_vote():
    module = build("if (id >= limit) return; for (uint s = 32; s > 0; s /= 2) barrier();")
    assert disassemble(repaired(module)).count("OpControlBarrier") == disassemble(module).count(
        "OpControlBarrier"
    )


NESTED = """if (id >= limit) return; uvec2 v[2]; v[0].x = n; {}
    for (uint k = 0; k < v[0].x; k++) barrier(); result = v[0].y;"""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("for (uint i = lane; i < n; i += 64) barrier();", "no exit"),
        ("uint i = lane; do { barrier(); i += 7; } while (i < n);", "no exit"),
        ("if (id >= limit) return; for (uint i = 0; i < table[id]; i++) barrier();", "no exit"),
        ("if (lane < n) { barrier(); result = 1; } else { result = 2; barrier(); }", "Both sides"),
        ("switch (lane) { case 0: barrier(); break; case 1: result = 1; }", "switch"),
        (
            """if (id >= limit) return; barrier();
            switch (n) { case 0: result = 1; default: result++; }""",
            "falls through",
        ),
        (NESTED.format("v[0].y = table[id];"), "its own"),
        (NESTED.format("for (uint i = 0; i < limit - id; i++) v[0].y += i;"), "its own"),
        (NESTED.format("v[0].y = n / (limit - id);"), "its own"),
    ],
)
def test_what_is_not_sure_to_be_safe_is_left(body, reason):
    module = build(body)
    report = lanewise.repair(module)

    assert (report.spirv, report.repaired) == (module, [])
    assert [left.finding for left in report.left] == lanewise.audit(module).findings
    assert reason in report.left[0].reason


@pytest.mark.parametrize("flag", ["-g", "-gVS"])
@pytest.mark.parametrize("environment", ["vulkan1.0", "vulkan1.3"])
def test_bindings_constants_and_lines_stay(flag, environment):
    body = """if (CHECKED && id >= limit)
            return;
        uint x = extents[MODE];
        for (uint i = 0; i < n; i++) {
            x += exchange(x);
        }
        result = x;"""
    module = build(body, flag, "--target-env", environment)
    before, after = disassemble(module, "--raw-id"), disassemble(repaired(module), "--raw-id")

    for kept in [r"OpDecorate .*", r"OpSpecConstant.*", r"OpLine .*", r"DebugLine .*"]:
        assert set(re.findall(kept, after)) == set(re.findall(kept, before))


def test_two_entry_points_share_a_repaired_function():
    functions = """%other = OpFunction %void None %Action %a = OpLabel
        %s = OpFunctionCall %void %f OpReturn OpFunctionEnd
        %f = OpFunction %void None %Action %b = OpLabel
        %i = OpLoad %uint %index %first = OpIEqual %bool %i %c0
        OpSelectionMerge %e None OpBranchConditional %first %d %e
        %d = OpLabel OpReturn %e = OpLabel BARRIER OpReturn OpFunctionEnd"""
    entry_point = 'OpEntryPoint GLCompute %other "other" %index'
    size = "OpExecutionMode %other LocalSize 8 8 1"
    repaired(assemble("%r = OpFunctionCall %void %f OpReturn", functions, "", size, entry_point))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_module_is_repaired_or_left(shape):
    report = lanewise.repair(shape(20_000))
    assert kinds(report.spirv) == {left.finding.kind for left in report.left}


def test_the_returns_of_an_unrolled_loop():
    repaired(build("".join(f"if (id + {k} >= limit) return; barrier();" for k in range(64))))


def test_too_many_votes():
    steps = "if (n == 7) return; for (uint i = 0; i < n; i++) barrier();" * 300
    module = build(f"if (id < limit) {{ {steps} }} result = 1;")
    assert "256 votes" in lanewise.repair(module).left[0].reason


def test_images_and_samplers_cross_a_barrier():
    source = """#version 450
    layout(local_size_x = 8) in;
    layout(binding = 0) uniform texture2D source;
    layout(binding = 1) uniform sampler linear;
    layout(binding = 2, r32f) uniform image2D target;
    void main() {
        ivec2 p = ivec2(gl_GlobalInvocationID);
        if (p.x >= imageSize(target).x) return;
        vec4 a = textureLod(sampler2D(source, linear), vec2(p), 0);
        barrier();
        imageStore(target, p, a + textureLod(sampler2D(source, linear), a.xy, 0));
    }"""
    repaired(optimize(compile_glsl(source)))
