import struct

import pytest
from large_modules import SHAPES, branches, repeat, through_local
from shaders import assemble, compile_glsl, glsl, kinds

import lanewise


def refusal(module, **options) -> str:
    with pytest.raises(lanewise.AuditError) as error:
        lanewise.audit(module, **options)
    return str(error.value)


@pytest.fixture(scope="module")
def module() -> bytes:
    before = "void sync() { if (CHECKED && lane < MODE) barrier(); }"
    return compile_glsl(glsl("sync();", before))


def test_every_truncation_is_named(module):
    for size in range(1, len(module)):
        assert refusal(module[:size]).startswith("truncated"), size


def test_other_formats(tmp_path):
    assert "empty" in refusal(b"")
    assert "GLSL" in refusal(glsl("").encode())
    assert "spirv-as" in refusal(b"; SPIR-V\nOpCapability Shader\n")
    assert "magic number" in refusal(b"\x7fELF" + bytes(60))
    assert "No such file" in refusal(tmp_path / "missing.spv")
    assert "directory" in refusal(tmp_path)


def test_no_compute_entry_point():
    module = compile_glsl("#version 450\nvoid main() {}", name="shader.frag")
    assert "no compute entry point" in refusal(module)


def test_size_limit(module):
    assert "16 MiB" in refusal(module + bytes(16 << 20))


def test_step_limit():
    count = 3000
    variables = "%Private = OpTypePointer Private %uint "
    variables += repeat("%v{i} = OpVariable %Private Private", count)
    functions = repeat(
        """%f{i} = OpFunction %void None %Action %l{i} = OpLabel OpStore %v{i} %c1
        %r{i} = OpFunctionCall %void %f{j} OpReturn OpFunctionEnd""",
        count,
    )
    functions += f" %f{count} = OpFunction %void None %Action %l = OpLabel OpReturn OpFunctionEnd"
    module = assemble("%r = OpFunctionCall %void %f0 OpReturn", functions, variables)
    assert "too complex" in refusal(module)


def test_either_byte_order(module):
    count = len(module) // 4
    swapped = struct.pack(f">{count}I", *struct.unpack(f"<{count}I", module))
    assert lanewise.audit(swapped) == lanewise.audit(module)
    assert kinds(swapped) == {"divergent-barrier"}


@pytest.mark.parametrize("blocks", [0, 3000], ids=["small", "large"])
@pytest.mark.parametrize(
    "fault",
    [
        "%sum = OpIAdd %uint %lane %varying",
        "%sum = OpIAdd %uint %lane %nowhere",
        "OpBranch %c1 %p = OpLabel",
        "OpSelectionMerge %q None OpBranchConditional %n %p %q "
        "%p = OpLabel OpBranch %q %q = OpLabel",
        """OpSelectionMerge %q None OpBranchConditional %uniform %p %q
           %p = OpLabel %y = OpIAdd %uint %n %n OpBranch %q %q = OpLabel OpStore %local %y""",
        "OpBranch %p %p = OpLabel OpBranchConditional %uniform %p %q %q = OpLabel",
        "OpBranch %p %p = OpLabel %y = OpPhi %uint %n %p",
        "OpReturnValue %n %p = OpLabel",
        "%y = OpFunctionCall %void %main",
    ],
)
def test_invalid_module(fault, blocks):
    padding = repeat("OpBranch %z{i} %z{i} = OpLabel", blocks)
    assert refusal(through_local(f"{padding} {fault}")).startswith("invalid SPIR-V: ")


@pytest.mark.parametrize("shape", SHAPES)
def test_large_module(shape):
    assert kinds(shape(20_000)) == {"divergent-barrier"}


def test_partial_validation_is_disclosed():
    assert lanewise.audit(branches(900)).remarks == []
    assert "spirv-val" in lanewise.audit(branches(20_000)).remarks[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"local_size": (0, 1, 1)}, "at least 1"),
        ({"local_size": (8, 8)}, "three positive"),
        ({"local_size": (-1, 1, 1)}, "three positive"),
        ({"spec": {7: 2}}, "7 is a bool"),
        ({"spec": {8: 1.5}}, "8 is an integer"),
        ({"spec": {8: 1 << 32}}, "32 bits"),
        ({"spec": {"MODE": 1}}, "maps ids"),
    ],
)
def test_bad_options(module, options, message):
    assert message in refusal(module, **options)


def test_local_size_contradicts_a_constant():
    module = compile_glsl(glsl("", size="local_size_x_id = 0"))
    assert "two different" in refusal(module, local_size=(8, 1, 1), spec={0: 4})


def test_surprising_options_are_remarked_on(module):
    unknown, overridden = lanewise.audit(module, local_size=(32, 1, 1), spec={5: 1}).remarks
    assert "no specialization constant 5" in unknown
    assert "at 64" in overridden
