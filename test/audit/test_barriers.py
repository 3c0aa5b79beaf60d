"""Each verdict has to hold before and after spirv-opt -O."""

import pytest
from shaders import assemble, check, compile_glsl, glsl, kinds, optimize

import lanewise

FOUND = {"divergent-barrier"}

FUNCTIONS = """
layout(buffer_reference) readonly buffer Fixed { uint value; };
layout(buffer_reference) buffer Cell { uint value; };
layout(binding = 3) readonly buffer Pointers { Fixed fixed_cell; Cell cell; };
layout(binding = 1) buffer TableAgain { uint table_again[]; };
layout(binding = 4, r32ui) uniform uimage2D image;
struct Pair { uint same; uint own; };
uint global;
void sync() { barrier(); }
void sync_deeply() { sync(); }
void sync_if(bool condition) { if (condition) barrier(); }
void sync_unless_both(bool checked, uint x) { if (checked && x > n) return; barrier(); }
uint twice(uint x) { return x * 2; }
uint sign_of(uint x) { if (x > 5) return 1; return 0; }
void split(uint x, out uint same, out uint own) { same = n; own = x; }
void bump_y(inout uvec2 v) { v.y += lane; }
void set_global(uint x) { global = x; }
void work() { if (lane > n) return; data[lane] = 1; }
uint read_flag() { return flag; }
void set_flag() { if (lane == 0) flag = n; }
uint vote(uint x) { if (x > n) flag = 1; barrier(); uint v = flag; barrier(); return v; }
"""

DIVERGENT = {
    "return": "if (lane >= n) return; barrier();",
    "else": "if (lane < n) data[lane] = 1; else barrier();",
    "both sides": "if (lane < n) { barrier(); data[0] = 1; } else { data[1] = 2; barrier(); }",
    "uniform inside varying": "if (lane < 9) { if (n > 3) barrier(); }",
    "switch": "switch (lane & 3) { case 0: barrier(); break; default: data[lane] = 1; }",
    "fall through": "switch (lane & 3) { case 0: data[lane] = 1; default: barrier(); }",
    "break after": "for (uint i = 0; i < n; i++) { barrier(); if (table[i] > lane) break; }",
    "return after": "for (uint i = 0; i < n; i++) { barrier(); if (i > lane) return; }",
    "continue": "for (uint i = 0; i < n; i++) { if (i == lane) continue; barrier(); }",
    "do while": "uint i = lane; do { barrier(); i += 7; } while (i < n);",
    "varying step": "for (uint i = 0; i < n; i += lane + 1) barrier();",
    "return from a loop": "for (uint i = 0; i < n; i++) { if (i == lane) return; } barrier();",
    "counter after a loop": "uint i = 0; while (table[i] < lane) i++; if (i > 3) barrier();",
    "flag from a loop": """bool found = false;
        for (uint i = 0; i < n; i++) { if (table[i] == lane) { found = true; break; } }
        if (found) barrier();""",
    "next turn": "uint x = 0; for (uint i = 0; i < n; i++) { if (x > 3) barrier(); x = lane; }",
    "assigned under a branch": "uint x = 0; if (lane < n) x = 1; if (x == 1) barrier();",
    "on one path": "uint x = n; if (n > 9) x = lane; if (x > 1) barrier();",
    "select": "if ((lane < 4 ? n : 0) > 2) barrier();",
    "short circuit": "if (n > 2 && table[lane] > 0) barrier();",
    "component": "uvec2 v = uvec2(n, lane); if (v.yx.x > 2) barrier();",
    "any": "if (any(greaterThan(gl_GlobalInvocationID, origin.xyz))) return; barrier();",
    "dot": "if (dot(vec2(n, lane), vec2(origin.xy)) > 2) barrier();",
    "member": "Pair p = Pair(n, lane); Pair q = p; if (q.own > 2) barrier();",
    "element": "uint a[2] = {n, lane}; if (a[n & 1] > 2) barrier();",
    "varying element": "uint a[2] = {1, 5}; if (a[lane & 1] > 2) barrier();",
    "stored anywhere": "uint a[2] = {0, 0}; a[lane & 1] = n; if (a[0] > 2) barrier();",
    "large array": "uint a[500]; a[n] = lane; a[3] = 0; if (a[7] > 2) barrier();",
    "modf": "float whole; modf(lane * 0.3, whole); if (whole > 2) barrier();",
    "index": "if (gl_LocalInvocationIndex < 63) barrier();",
    "half of the ids": "if (lane / 32 == 0) barrier();",
    "subgroup": "if (gl_SubgroupID == 0) barrier();",
    "subgroup vote": "if (subgroupAny(lane > n)) barrier();",
    "subgroup sum": "if (subgroupAdd(n) > 9) barrier();",
    "atomic": "if (atomicAdd(size, 1) > 9) barrier();",
    "varying address": "if (table[lane] > 0) barrier();",
    "written buffer": "data[lane] = 1; if (data[0] > 0) barrier();",
    "written alias": "table_again[lane] = 1; if (table[0] > 0) barrier();",
    "written pointer": "cell.value = lane; if (cell.value > 0) barrier();",
    "written image": """imageStore(image, ivec2(lane), uvec4(1));
        if (imageLoad(image, ivec2(0)).x > 0) barrier();""",
    "nested calls": "if (lane < n) sync_deeply();",
    "second call": "sync_if(n > 3); sync_if(lane > 3);",
    "constant argument": "sync_unless_both(true, lane);",
    "result": "if (twice(lane) > 3) barrier();",
    "result by control": "if (sign_of(lane) == 1) barrier();",
    "out parameter": "uint a, b; split(lane, a, b); if (b > 3) barrier();",
    "inout parameter": "uvec2 v = uvec2(n); bump_y(v); if (v.y > 3) barrier();",
    "global": "set_global(lane); if (global > 3) barrier();",
    "global by control": "global = 0; if (lane < 3) set_global(n); if (global > 3) barrier();",
    "vote, no first barrier": "flag = lane; uint v = flag; barrier(); if (v > 0) barrier();",
    "vote, store after": """flag = 0; barrier(); uint v = flag; if (lane == 0) flag = 1;
        barrier(); if (v > 0) barrier();""",
    "vote, atomic": "barrier(); atomicOr(flag, lane); uint v = flag; barrier(); sync_if(v > 0);",
    "vote, varying address": "tile[lane] = lane; barrier(); if (tile[lane] > 0) barrier();",
    "vote, store in the next turn": """for (uint i = 0; i < n; i++) {
        if (table[i] == lane) flag = 1; barrier(); if (flag > 0) break; }""",
    "vote, store in a call": "barrier(); set_flag(); uint v = flag; barrier(); sync_if(v > 0);",
    "vote, load in a call": "barrier(); uint v = read_flag(); set_flag(); sync(); sync_if(v > 0);",
    "vote, barrier skipped": "set_flag(); sync_if(n > 3); if (flag > 0) barrier();",
}

UNIFORM = {
    "reconverged": "if (lane < n) data[lane] = 1; else data[0] = 2; barrier();",
    "after a switch": "switch (lane) { case 0: data[0] = 1; case 1: data[1] = 2; } barrier();",
    "after a loop": "for (uint i = lane; i < n; i++) { if (data[i] > 0) break; } barrier();",
    "inner loop": """for (uint i = 0; i < n; i++) {
        for (uint k = lane; k < n; k += 64) data[k]++; barrier(); }""",
    "continue after": """for (uint i = 0; i < n; i++) {
        barrier(); if (i == lane) continue; data[lane]++; }""",
    "reduction": """for (uint s = 32; s > 0; s >>= 1) {
        if (lane < s) tile[lane] += tile[lane + s]; barrier(); }""",
    "uniform exits": """for (uint i = 0; ; i++) {
        if (table[i] == 0) return; if (table[i] == 1) continue; if (i > n) break; barrier(); }""",
    "endless": "while (true) { for (uint i = 0; i < lane; i++) data[i]++; barrier(); }",
    "return elsewhere": "if (n > 3) { if (lane > n) return; data[lane] = 1; } else barrier();",
    "all return": """for (uint i = 0; i < n; i++) {
        if (table[i] == 0) { if (lane > n) return; data[lane] = 1; return; } barrier(); }""",
    "overwritten": "uint x = lane; data[x] = 1; x = n; if (x > 3) barrier();",
    "assigned later": "uint x = n; if (x > 3) barrier(); x = lane; data[x] = 1;",
    "same on both sides": """uint x; if (lane < 3) { x = n + 1; data[0] = 1; } else x = n + 1;
        if (x > 3) barrier();""",
    "component": "uvec2 v = uvec2(n, lane) * 2 + 1; if (v.x > 2) barrier();",
    "component replaced": "uvec3 v = gl_GlobalInvocationID; v.x = 0; sync_if(v != origin.xyz);",
    "component by function": "if (min(gl_GlobalInvocationID, origin.xyz).y > 2) barrier();",
    "component under a branch": "uvec2 v = uvec2(n); if (lane > 2) v.y = 0; sync_if(v.x > 2);",
    "member": "Pair p = Pair(n, lane); Pair q = p; if (q.same > 2) barrier();",
    "element": "uint a[2] = {n, lane}; uint i = 0; if (a[i] > 2) barrier();",
    "uniform element": "uint a[2] = {1, 5}; a[n & 1] = n; if (a[axis] > 2) barrier();",
    "flat ids": "if (gl_GlobalInvocationID.y + gl_LocalInvocationID.z > n) return; barrier();",
    "group ids": "if (gl_WorkGroupID.x + 1 == gl_NumWorkGroups.x) return; barrier();",
    "all of the ids": "if (lane < 64) barrier();",
    "subgroup": "if (gl_SubgroupSize > 8 && subgroupAny(n > 3)) barrier();",
    "subgroup barrier": "if (lane < n) { subgroupBarrier(); memoryBarrierShared(); }",
    "read-only": "if (table[table[gl_WorkGroupID.x]] > extents.x) barrier();",
    "unwritten member": "data[lane] = 1; if (size > 0) barrier();",
    "length": "data[lane] = 1; if (data.length() > 9) barrier();",
    "read-only pointer": "cell.value = lane; if (fixed_cell.value > 0) barrier();",
    "unwritten image": "if (imageLoad(image, ivec2(n)).x > 0) barrier();",
    "return in a call": "work(); barrier();",
    "each call": "data[twice(lane)] = 1; if (twice(n) > 3) barrier();",
    "constant argument": "sync_unless_both(false, lane); sync_unless_both(true, n);",
    "out parameter": "uint a = lane, b; split(lane, a, b); if (a > 3) barrier();",
    "inout parameter": "uvec2 v = uvec2(n); if (lane < 9) bump_y(v); if (v.x > 3) barrier();",
    "global": "set_global(lane); data[global] = 1; set_global(n); if (global > 3) barrier();",
    "vote": "set_flag(); barrier(); uint v = flag; barrier(); flag = 0; sync_if(v > 0);",
    "vote, then a barrier": "set_flag(); barrier(); if (flag > 0) return; barrier(); flag = 2;",
    "vote, other store": "set_flag(); barrier(); tile[lane] = 1; if (flag > 0) barrier();",
    "vote in a loop": """while (true) { tile[lane] = data[lane]--; barrier();
        uint v = tile[n]; barrier(); if (v == 0) break; }""",
    "vote in a call": "if (vote(lane) > 0) return; flag = 0; barrier();",
    "vote across calls": (
        "set_flag(); sync(); uint v = read_flag(); sync(); flag = 0; sync_if(v > 0);"
    ),
}


@pytest.mark.parametrize("name", DIVERGENT)
def test_divergent(name):
    check(compile_glsl(glsl(DIVERGENT[name], FUNCTIONS)), FOUND)


@pytest.mark.parametrize("name", UNIFORM)
def test_uniform(name):
    check(compile_glsl(glsl(UNIFORM[name], FUNCTIONS)), set())


@pytest.mark.parametrize(("condition", "expected"), [("%varying", FOUND), ("%uniform", set())])
def test_unreachable(condition, expected):
    stop_if = """OpSelectionMerge %go None
        OpBranchConditional {} %stop %go
        %stop = OpLabel OpUnreachable
        %go = OpLabel"""
    # spirv-opt takes OpUnreachable at its word and deletes the branch, which leaves no hazard.
    assert kinds(assemble(stop_if.format(condition) + " BARRIER OpReturn")) == expected

    caller = f"%r = OpFunctionCall %void %check {condition} BARRIER OpReturn"
    callee = f"""%check = OpFunction %void None %Check
        %condition = OpFunctionParameter %bool
        %entry = OpLabel {stop_if.format("%condition")} OpReturn OpFunctionEnd"""
    assert kinds(assemble(caller, callee, "%Check = OpTypeFunction %void %bool")) == expected


def test_all_reach_the_barrier_but_in_different_turns():
    body = "for (uint i = 0; ; i++) { if (i == lane) { barrier(); break; } if (i > n) break; }"
    check(compile_glsl(glsl(body)), FOUND)


@pytest.mark.parametrize("environment", ["vulkan1.1", "vulkan1.3"])
def test_local_size(environment):
    size = "local_size_x_id = 0, local_size_y_id = 1"
    body = "if (gl_GlobalInvocationID.y >= n) return; barrier();"
    module = compile_glsl(glsl(body, size=size), "--target-env", environment)

    check(module, FOUND)
    check(module, FOUND, local_size=(1, 2, 1))
    check(module, set(), local_size=(8, 1, 1))
    check(module, FOUND, spec={1: 2})
    check(module, set(), spec={1: 1})


def test_one_invocation_cannot_diverge():
    body = "if (atomicAdd(size, 1) > gl_LocalInvocationIndex) barrier();"
    check(compile_glsl(glsl(body, size="local_size_x = 1")), set())


@pytest.mark.parametrize(
    ("body", "safe", "unsafe"),
    [
        ("if (CHECKED && lane >= n) return; barrier();", {7: False}, {7: True}),
        ("if (table[lane] > 0 && CHECKED) return; barrier();", {7: 0}, {7: 1}),
        ("if (lane >= n) { if (CHECKED) return; } barrier();", {7: False}, {7: True}),
        ("if (lane >= n) return; sync_if(MODE * 2 > 5);", {8: -3}, {8: 3}),
        ("switch (MODE) { case -1: if (lane < n) sync(); }", {8: 1}, {8: -1}),
        ("uint x = n; if (MODE == 2) x = lane; sync_if(x > 3);", {8: 1}, {8: 2}),
        ("sync_if((CHECKED ? lane : n) > 3);", {7: False}, {7: True}),
        ("sync_if(lane < MODE);", {8: 64}, {8: 63}),
        ("barrier(); if (CHECKED) set_flag(); sync_if(flag > 0);", {7: False}, {7: True}),
        ("if (SCALE > 0.5) sync_if(lane < n);", {9: 0.25}, {9: 1}),
    ],
)
def test_specialization_constants(body, safe, unsafe):
    scale = "layout(constant_id = 9) const float SCALE = 0;"
    module = compile_glsl(glsl(body, FUNCTIONS + scale))

    check(module, set(), spec=safe)
    assert missing(module, unsafe) == missing(optimize(module), unsafe) == [set()]
    assert missing(module, {}) == missing(optimize(module), {}) == [set(safe)]


def test_an_unrelated_constant_is_not_blamed():
    body = "if (CHECKED) data[MODE] = 1; if (lane < n) barrier();"
    assert missing(compile_glsl(glsl(body)), {}) == [set()]


def missing(module, spec):
    return [set(finding.missing_spec) for finding in lanewise.audit(module, spec=spec).findings]
