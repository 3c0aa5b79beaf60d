"""Each verdict has to hold before and after spirv-opt -O."""

import pytest
from shaders import assemble, check, compile_glsl, glsl

FUNCTIONS = """
layout(binding = 3) readonly buffer Rows { ivec4 rows[]; };
struct Box { ivec4 low; int width; int height; };
layout(binding = 4) uniform Boxes { Box box; };
ivec4 global;
int pick(ivec4 v, int i) { return v[i]; }
ivec4 get_extents() { return extents; }
int back(int x) { return x * -4; }
void put(int i, int stride) { data[99 + i * stride] = 1; }
"""

VECTOR = "dynamic-vector-index"
WRAPPED = "wrapped-index"

CASES = [
    (VECTOR, "size = extents[axis];"),
    (VECTOR, "size = origin[lane & 3];"),
    (VECTOR, "size = extents[MODE];"),
    (VECTOR, "size = extents[3 - MODE];"),
    (VECTOR, "size = strides[1][axis];"),
    (VECTOR, "size = uint(matrix[2][axis]);"),
    (VECTOR, "for (int i = 0; i < n; i++) size += extents[i];"),
    (VECTOR, "ivec4 copy = extents; size = copy[axis];"),
    (VECTOR, "ivec4 copy = extents; copy.w = 1; size = copy[axis];"),
    (VECTOR, "ivec4 copy = ivec4(0); if (n > 3) copy = extents; size = copy[axis];"),
    (VECTOR, "Box copy = box; size = copy.low[axis];"),
    (VECTOR, "ivec4 copies[3] = strides; size = copies[n][axis];"),
    (VECTOR, "global = extents; size = global[axis];"),
    (VECTOR, "size = extents.zyx[axis];"),
    (VECTOR, "size = ivec4(origin)[axis];"),
    (VECTOR, "size = pick(extents, axis);"),
    (VECTOR, "size = pick(extents, MODE);"),
    (VECTOR, "size = get_extents()[axis];"),
    (None, "size = strides[axis].y + uint(matrix[axis].x);"),
    (None, "size = rows[lane][axis];"),
    (None, "size = gl_GlobalInvocationID[axis];"),
    (None, "size = (extents * int(n))[axis];"),
    (None, "int i = 2; size = extents[i];"),
    (None, "ivec4 copy = extents; size = copy.x; copy = ivec4(lane, n, 1, 2); size += copy[axis];"),
    (None, "Box copy = box; size = ivec2(copy.width, copy.height)[axis];"),
    (None, "int a[2] = {extents.x, extents.y}; size = a[axis];"),
    (None, "size = pick(extents, 2) + pick(ivec4(lane, n, 1, 2), axis);"),
    (None, "size = MODE == 0 ? extents.x : MODE == 1 ? extents.y : extents.z;"),
    (WRAPPED, "data[99 + lane * 0xfffffffeu] = 1;"),
    (WRAPPED, "size = table[(99 + -2 * int(lane)) * 4 + n];"),
    (WRAPPED, "int stride = -2; int i = 200 + int(lane) * stride; data[i] = 1;"),
    (WRAPPED, "ivec2 p = ivec2(lane, n) * ivec2(1, -8); data[p.x + p.y] = 1;"),
    (WRAPPED, "data[clamp(999 + back(int(lane)), 0, 99) >> 2] = 1;"),
    (WRAPPED, "put(int(lane), -1);"),
    (None, "size = lane * -3;"),
    (None, "tile[63 + int(lane) * -1] = 1;"),
    (None, "data[lane + -3] = 1; data[99 - lane * 3] = 2;"),
    (None, "ivec2 p = ivec2(lane, n) * ivec2(1, -8); data[p.x] = p.y;"),
    (None, "data[(lane * 2654435761u) % n] = 1;"),
    (None, "if (back(int(lane)) < axis) data[lane] = 1;"),
    (None, "for (int dy = -1; dy <= 1; dy++) put(axis, dy);"),
]


@pytest.mark.parametrize(("kind", "body"), CASES)
def test_index(kind, body):
    check(compile_glsl(glsl(body, FUNCTIONS)), {kind} if kind else set())


def test_a_given_constant_is_still_not_a_literal():
    check(compile_glsl(glsl("size = extents[MODE];")), {VECTOR}, spec={8: 2})


def test_a_given_constant_removes_a_dead_index():
    module = compile_glsl(glsl("if (CHECKED) size = extents[axis];"))
    check(module, set(), spec={7: False})
    check(module, {VECTOR}, spec={7: True})


def test_a_given_constant_may_be_negative():
    module = compile_glsl(glsl("data[99 + int(lane) * MODE] = 1;"))
    check(module, set())
    check(module, {WRAPPED}, spec={8: -1})


@pytest.mark.parametrize(("block", "expected"), [("uniform", {VECTOR}), ("buffer", set())])
def test_vulkan_1_0_has_one_storage_class_for_both(block, expected):
    source = f"""#version 450
        layout(binding = 0) {block} A {{ ivec4 v; int i; }};
        layout(binding = 1) buffer B {{ int result; }};
        void main() {{ result = v[i]; }}"""
    check(compile_glsl(source, "--target-env", "vulkan1.0"), expected)


@pytest.mark.parametrize(("index", "expected"), [("%n", {VECTOR}), ("%c2", set())])
def test_extract_dynamic(index, expected):
    body = f"""%vector = OpCompositeExtract %uvec4 %block 0
        %copy = OpCopyObject %uvec4 %vector
        %picked = OpVectorExtractDynamic %uint %copy {index}
        %old = OpAtomicIAdd %uint %shared %c2 %c0 %picked
        OpReturn"""
    shared = "%Shared = OpTypePointer Workgroup %uint %shared = OpVariable %Shared Workgroup"
    check(assemble(body, declarations=shared), expected)
