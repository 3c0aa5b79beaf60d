"""Compiles the tests' shaders, which share one set of declarations."""

import os
import subprocess
import tempfile
from pathlib import Path

import lanewise

DECLARATIONS = """\
layout(binding = 0) buffer Data { uint size; uint data[]; };
layout(binding = 1) readonly buffer Table { uint table[]; };
layout(binding = 2) uniform Shape { ivec4 extents; ivec4 strides[3]; mat4 matrix; int axis; };
layout(push_constant) uniform Params { uvec4 origin; uint n; };
layout(constant_id = 7) const bool CHECKED = false;
layout(constant_id = 8) const int MODE = 1;
shared uint tile[64];
shared uint flag;
#define lane gl_LocalInvocationID.x
"""


def glsl(body: str, before: str = "", size: str = "local_size_x = 64") -> str:
    return (
        "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
        "#extension GL_KHR_shader_subgroup_vote : enable\n"
        "#extension GL_KHR_shader_subgroup_ballot : enable\n"
        "#extension GL_EXT_buffer_reference : enable\n"
        f"layout({size}) in;\n{DECLARATIONS}{before}\nvoid main() {{\n{body}\n}}\n"
    )


def compile_glsl(source: str, *flags: str, name: str = "shader.comp") -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(source)
        command = ["glslangValidator", "-V", "--target-env", "vulkan1.1", *flags, name, "-o", "out"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout
        return Path(folder, "out").read_bytes()


def pipe(command: list[str], data: bytes) -> bytes:
    result = subprocess.run([*command, "-", "-o", "-"], input=data, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def optimize(module: bytes) -> bytes:
    return pipe(["spirv-opt", "-O"], module)


def disassemble(module: bytes, *flags: str) -> str:
    return pipe(["spirv-dis", *flags], module).decode()


def validate(module: bytes) -> None:
    """Asks a validator that is newer than the one that Lanewise links."""
    command = [os.environ["SPIRV_VAL"], "--target-env", "vulkan1.3", "-"]
    result = subprocess.run(command, input=module, capture_output=True)
    assert result.returncode == 0, result.stderr


def assemble(
    body: str,
    functions: str = "",
    declarations: str = "",
    debug: str = "",
    entry_points: str = "",
    header: str = "",
    model: str = "GLSL450",
) -> bytes:
    """`body` follows the loads of %lane and of %n, which is uniform, in main's first block."""
    text = f"""
        OpCapability Shader
        {header}
        OpMemoryModel Logical {model}
        OpEntryPoint GLCompute %main "main" %index
        {entry_points}
        OpExecutionMode %main LocalSize 64 1 1
        {debug}
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %Params Block
        OpMemberDecorate %Params 0 Offset 0
        OpMemberDecorate %Params 1 Offset 16
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %uvec4 = OpTypeVector %uint 4
        %Params = OpTypeStruct %uvec4 %uint
        %Action = OpTypeFunction %void
        %Map = OpTypeFunction %uint %uint
        %Input = OpTypePointer Input %uint
        %Local = OpTypePointer Function %uint
        %Push = OpTypePointer PushConstant %Params
        %c0 = OpConstant %uint 0
        %c1 = OpConstant %uint 1
        %c2 = OpConstant %uint 2
        %c3 = OpConstant %uint 3
        %index = OpVariable %Input Input
        %params = OpVariable %Push PushConstant
        {declarations}
        %main = OpFunction %void None %Action
        %start = OpLabel
        %local = OpVariable %Local Function
        %lane = OpLoad %uint %index
        %block = OpLoad %Params %params
        %n = OpCompositeExtract %uint %block 1
        %varying = OpULessThan %bool %lane %n
        %uniform = OpULessThan %bool %c3 %n
        {body}
        OpFunctionEnd
        {functions}
    """
    text = text.replace("BARRIER", "OpControlBarrier %c2 %c2 %c0")
    return pipe(["spirv-as", "--target-env", "spv1.3"], text.encode(errors="surrogateescape"))


def kinds(module: bytes, **options) -> set[str]:
    return {finding.kind for finding in lanewise.audit(module, **options).findings}


def check(module: bytes, expected: set[str], **options) -> None:
    assert kinds(module, **options) == expected
    assert kinds(optimize(module), **options) == expected, "after spirv-opt -O"
