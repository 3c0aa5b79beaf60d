import numpy as np
import pytest
from device import EXTENTS, TABLE, THREADS
from shaders import assemble, compile_glsl, disassemble, glsl, kinds, optimize, validate

import lanewise

IDS = np.arange(THREADS)
BEFORE = """#define id gl_GlobalInvocationID.x
int pick(ivec4 v, uint i) { return v[i]; }
uint at(int x, int stride) { return table[99 + x * stride]; }
"""
EXTENT = np.array(EXTENTS)[IDS % 4]

CASES = {
    "block": ("x = extents[id & 3];", EXTENT),
    "push constants": ("x = origin[n];", 7),
    "array of vectors": ("x = strides[n][id & 3];", 108 + IDS % 4),
    "swizzle": ("x = extents.wzyx[id & 3];", np.array(EXTENTS)[3 - IDS % 4]),
    "argument": ("x = pick(extents, id & 3);", EXTENT),
    "constant": ("x = extents[MODE];", 22),
    "store": ("ivec4 v = extents; v[id & 3] += 100; x = v.z;", 33 + 100 * (IDS % 4 == 2)),
    "product": ("x = table[99 + int(id & 7) * -3];", TABLE[99 - IDS % 8 * 3]),
    "two products": ("x = table[-2 * int(n) + int(id & 7) * -3 + 99];", TABLE[95 - IDS % 8 * 3]),
    "product used twice": (
        "int p = int(id & 7) * -3; x = table[99 + p] + p;",
        TABLE[99 - IDS % 8 * 3] - IDS % 8 * 3,
    ),
    "stride in an argument": (
        "x = at(int(id & 7), -3) + at(int(id & 7), 2);",
        TABLE[99 - IDS % 8 * 3] + TABLE[99 + IDS % 8 * 2],
    ),
    "vector of strides": (
        "ivec2 p = ivec2(id & 7, n) * ivec2(-3, 5); x = table[99 + p.x + p.y];",
        TABLE[109 - IDS % 8 * 3],
    ),
}


@pytest.mark.parametrize("prepare", [bytes, optimize])
@pytest.mark.parametrize("name", CASES)
def test_an_index_is_repaired(device, name, prepare):
    body, expected = CASES[name]
    module = prepare(compile_glsl(glsl(f"uint x; {body} data[id * 4] = x;", BEFORE)))
    report = lanewise.repair(module)

    assert report.repaired == lanewise.audit(module).findings != []
    assert (report.left, kinds(report.spirv)) == ([], set())
    validate(report.spirv)
    actual = device.run(report.spirv, 2, (5, 6, 7, 8))
    np.testing.assert_array_equal(actual, device.run(module, 2, (5, 6, 7, 8)))
    np.testing.assert_array_equal(actual[1::4], np.asarray(expected).astype(np.uint32))


def test_a_product_becomes_one_subtraction():
    text = disassemble(lanewise.repair(compile_glsl(glsl("data[99 + axis * -3] = 1;"))).spirv)
    assert (text.count("OpISub"), text.count("OpIMul"), text.count("OpIAdd")) == (1, 1, 0)


def test_a_type_that_can_only_be_stored():
    declarations = """%half = OpTypeFloat 16 %half4 = OpTypeVector %half 4
        %Weights = OpTypeStruct %half4
        %Uniform = OpTypePointer Uniform %Weights %Half = OpTypePointer Uniform %half
        %weights = OpVariable %Uniform Uniform"""
    decorations = """OpDecorate %Weights Block OpMemberDecorate %Weights 0 Offset 0
        OpDecorate %weights DescriptorSet 0 OpDecorate %weights Binding 0"""
    body = "%p = OpAccessChain %Half %weights %c0 %n %x = OpLoad %half %p OpReturn"
    module = assemble(body, "", declarations, decorations, header="OpCapability StorageUniform16")
    report = lanewise.repair(module)

    assert (len(report.repaired), report.left) == (1, [])
    validate(report.spirv)


def test_one_that_is_left_does_not_stop_the_others():
    body = """%p = OpAccessChain %Word %params %c0 %n %q = OpCopyObject %Word %p
        %x = OpLoad %uint %q
        %v = OpCompositeExtract %uvec4 %block 0 %y = OpVectorExtractDynamic %uint %v %n OpReturn"""
    module = assemble(body, declarations="%Word = OpTypePointer PushConstant %uint")
    first, second = lanewise.audit(module).findings
    report = lanewise.repair(module)

    assert (report.repaired, [left.finding for left in report.left]) == ([second], [first])
    assert "pointer" in report.left[0].reason
