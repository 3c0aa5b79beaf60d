"""Modules that may be newer than the linked SPIRV-Tools. `!` gives the assembler a raw word."""

import pytest
from shaders import assemble, compile_glsl, glsl, kinds, validate

import lanewise

FOUND = {"divergent-barrier"}
UNKNOWN = 65000


def raw(opcode, *operands):
    return f"!{(len(operands) + 1) << 16 | opcode} " + " ".join(operands)


def barrier_if(value):
    return f"""%test = OpULessThan %bool {value} %n OpSelectionMerge %e None
        OpBranchConditional %test %d %e %d = OpLabel BARRIER OpBranch %e %e = OpLabel OpReturn"""


def test_slangs_source_language():
    slang = "OpSource !11 1"
    assert kinds(assemble(barrier_if("%lane"), debug=slang)) == FOUND
    assert lanewise.audit(assemble(barrier_if("%c1"), debug=slang)) == lanewise.AuditReport([], [])
    with pytest.raises(lanewise.AuditError, match="invalid SPIR-V"):
        lanewise.audit(assemble("%x = OpIAdd %uint %lane %varying OpReturn", debug=slang))


def with_matrices(body):
    capabilities = """OpCapability !6022 OpCapability VulkanMemoryModel
        OpExtension "SPV_KHR_cooperative_matrix" OpExtension "SPV_KHR_vulkan_memory_model" """
    declarations = f"""%c16 = OpConstant %uint 16 %c256 = OpConstant %uint 256
        %Tile = OpTypeArray %uint %c256 %SharedTile = OpTypePointer Workgroup %Tile
        %Shared = OpTypePointer Workgroup %uint
        {raw(4456, "%Matrix", "%uint", "%c3", "%c16", "%c16", "%c2")}
        %ones = OpConstantComposite %Matrix %c1 %tile = OpVariable %SharedTile Workgroup"""
    start = "%first = OpAccessChain %Shared %tile %c0 OpStore %first %n BARRIER "
    return assemble(start + body, declarations=declarations, header=capabilities, model="Vulkan")


LOAD = "OpNop " + raw(4457, "%Matrix", "%loaded", "%first", "%c0", "%c16")
STORE = "OpNop " + raw(4458, "%first", "%ones", "%c0", "%c16")
READ_TILE = " %x = OpLoad %uint %first "


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (LOAD + " %x = OpCompositeExtract %uint %loaded 0", FOUND),
        ("OpNop " + raw(4460, "%uint", "%x", "%Matrix"), set()),
        (LOAD + READ_TILE, set()),
        (STORE + READ_TILE, FOUND),
    ],
)
def test_cooperative_matrices(body, expected):
    module = with_matrices(f"{body} {barrier_if('%x')}")
    validate(module)
    assert (kinds(module), lanewise.audit(module).remarks) == (expected, [])


def test_the_rest_of_a_module_with_matrices_is_validated():
    with pytest.raises(lanewise.AuditError, match="invalid SPIR-V"):
        lanewise.audit(with_matrices(LOAD + " %x = OpIAdd %uint %lane %varying OpReturn"))


def test_an_unknown_result_is_divergent():
    unknown = "OpNop " + raw(UNKNOWN, "%uint", "%x", "%n")
    report = lanewise.audit(assemble(f"{unknown} {barrier_if('%x')}"))
    assert f"opcode {UNKNOWN}" in report.findings[0].steps[2].description
    assert f"opcode {UNKNOWN}" in report.remarks[0]
    assert kinds(assemble(f"{unknown} {barrier_if('%c1')}")) == set()


@pytest.mark.parametrize(("operand", "expected"), [("%local", FOUND), ("%n", set())])
def test_an_unknown_instruction_writes_through_its_pointers(operand, expected):
    body = f"OpStore %local %c1 OpNop {raw(UNKNOWN, operand)} %x = OpLoad %uint %local"
    assert kinds(assemble(f"{body} {barrier_if('%x')}")) == expected


def test_a_pointer_from_an_unknown_instruction_may_be_to_its_operand():
    body = f"""OpNop {raw(UNKNOWN, "%Local", "%alias", "%local")} %y = OpCopyObject %uint %n
        OpStore %local %c1 OpStore %alias %lane %x = OpLoad %uint %local"""
    assert kinds(assemble(f"{body} {barrier_if('%x')}")) == FOUND


def test_an_unknown_instruction_may_call_a_function():
    callback = """%f = OpFunction %uint None %Map %i = OpFunctionParameter %uint %b = OpLabel
        %all = OpLoad %Params %params %v = OpCompositeExtract %uvec4 %all 0
        %r = OpVectorExtractDynamic %uint %v %i OpReturnValue %r OpFunctionEnd"""
    body = f"OpNop {raw(UNKNOWN, '%f')} %y = OpCopyObject %uint %n OpReturn"
    assert kinds(assemble(body, callback)) == {"dynamic-vector-index"}


def test_an_unknown_type_and_an_unknown_end_of_a_block():
    new_type = f"%c9 = OpConstant %uint 9 {raw(UNKNOWN, '%New', '%uint')} %it = OpUndef %New"
    body = f"""%x = OpCompositeExtract %uint %it 0 OpSelectionMerge %e None
        OpBranchConditional %varying %d %e %d = OpLabel {raw(UNKNOWN + 1)}
        %e = OpLabel BARRIER OpReturn"""
    assert kinds(assemble(body, declarations=new_type)) == FOUND


def test_an_unknown_capability_may_allow_what_the_validator_rejects():
    body = "%x = OpIAdd %uint %lane %varying OpReturn"
    (remark,) = lanewise.audit(assemble(body, header=f"OpCapability !{UNKNOWN}")).remarks
    assert "spirv-val" in remark


def test_a_later_version_of_the_debug_information():
    module = compile_glsl(glsl("if (lane < n) barrier();"), "-gVS")
    later = module.replace(b"Shader.DebugInfo.100", b"Shader.DebugInfo.102")

    assert later != module
    assert lanewise.audit(later) == lanewise.audit(module)
    assert lanewise.audit(later).findings[0].steps[0].line > 0


def test_a_later_version():
    module = bytearray(compile_glsl(glsl("if (lane < n) barrier();"), "--target-env", "vulkan1.3"))
    module[5] = 7
    assert kinds(module) == FOUND
    module[6] = 2
    with pytest.raises(lanewise.AuditError, match="version"):
        lanewise.audit(module)


@pytest.mark.parametrize(
    "fault",
    [raw(128, "%uint", "%x", "%n"), raw(9), raw(4457, "%uint", "%x", "%nowhere", "%c0", "%c0")],
    ids=["too few operands", "no such opcode", "undefined operand"],
)
def test_damage_is_not_taken_for_something_new(fault):
    with pytest.raises(lanewise.AuditError, match="invalid SPIR-V"):
        lanewise.audit(assemble(f"OpNop {fault} %y = OpCopyObject %uint %n OpReturn"))
