import json
import os
import subprocess

import pytest
from shaders import assemble, compile_glsl, glsl, optimize

import lanewise

SOURCE = """#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 3) const bool GUARDED = true;
layout(push_constant) uniform Params { uint n; };
void sync() {
    barrier();
}
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (GUARDED && i >= n)
        return;
    sync();
}
"""

KINDS = ["divergent-barrier", "dynamic-vector-index", "wrapped-index"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    (folder / "guard.spv").write_bytes(compile_glsl(SOURCE, "-g"))
    (folder / "note.spv").write_bytes(compile_glsl(glsl("data[99 + axis * -3] = 1;")))
    (folder / "text.comp").write_text(SOURCE)
    return folder


def run(folder, *arguments):
    command = [os.environ["LANEWISE"], "audit", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


@pytest.mark.parametrize("flag", ["-g", "-gV", "-gVS"])
def test_steps_have_lines(flag):
    (finding,) = lanewise.audit(compile_glsl(SOURCE, flag)).findings

    assert [(s.role, s.file, s.line, s.function) for s in finding.steps] == [
        ("barrier", "shader.comp", 6, "sync"),
        ("branch", "shader.comp", 10, "main"),
        ("source", "shader.comp", 9, "main"),
        ("call", "shader.comp", 12, "main"),
    ]
    assert finding.steps[2].description == "gl_GlobalInvocationID.x"
    assert finding.missing_spec == {0: "local size x", 3: "GUARDED"}


def test_lines_survive_optimization(folder):
    (finding,) = lanewise.audit(optimize((folder / "guard.spv").read_bytes())).findings
    assert [step.line for step in finding.steps] == [6, 10, 9]


def test_steps_have_offsets_without_lines():
    module = compile_glsl(SOURCE)
    (finding,) = lanewise.audit(module).findings
    control_barrier, branch_conditional, load, function_call = 224, 250, 61, 57

    opcodes = [module[step.offset] for step in finding.steps]
    assert opcodes == [control_barrier, branch_conditional, load, function_call]
    assert f"offset {finding.steps[0].offset:#x} in sync" in str(finding)


def test_each_divergent_call_is_reported_with_its_own_source():
    body = """if (lane < n) sync();
        if (n > 3) sync();
        for (uint i = gl_SubgroupID; i < n; i++) sync();"""
    module = compile_glsl(glsl(body, "void sync() { barrier(); }"))
    branch, loop = lanewise.audit(module).findings

    assert (branch.steps[2].description, "flag" in branch.fix) == ("gl_LocalInvocationID.x", True)
    assert (loop.steps[2].description, "trip count" in loop.fix) == ("gl_SubgroupID", True)


def test_each_entry_point_has_its_own_local_size():
    module = assemble(
        "%r = OpFunctionCall %void %f OpReturn",
        """%other = OpFunction %void None %Action %a = OpLabel
        %s = OpFunctionCall %void %f OpReturn OpFunctionEnd
        %f = OpFunction %void None %Action %b = OpLabel
        %i = OpLoad %uint %index %first = OpIEqual %bool %i %c0
        OpSelectionMerge %e None OpBranchConditional %first %d %e
        %d = OpLabel BARRIER OpBranch %e %e = OpLabel OpReturn OpFunctionEnd""",
        entry_points='OpEntryPoint GLCompute %other "single" %index',
        debug="OpExecutionMode %other LocalSize 1 1 1",
    )
    assert [finding.entry_point for finding in lanewise.audit(module).findings] == ["main"]


def test_command_prints_a_finding(folder):
    result = run(folder, "guard.spv")
    (finding,) = lanewise.audit(folder / "guard.spv").findings

    assert (result.returncode, result.stdout) == (1, f"guard.spv: {finding}")
    assert "divergent-barrier" in result.stdout.splitlines()[0]
    assert "shader.comp:6" in result.stdout.splitlines()[1]
    assert "specialization constant 3 (GUARDED), which was not given" in result.stdout


@pytest.mark.parametrize(
    "options", [["--spec", "0=0x40", "--spec", "3=false"], ["--local-size", "1,8,1"]]
)
def test_clean_output_names_no_kind(folder, options):
    text = run(folder, *options, "guard.spv")
    data = run(folder, "guard.spv", *options, "--json")

    assert (text.returncode, data.returncode) == (0, 0)
    assert text.stdout.startswith("guard.spv: clean\n")
    assert not any(kind in text.stdout + data.stdout for kind in KINDS)


def test_a_note_is_no_failure(folder):
    result = run(folder, "note.spv")
    assert result.returncode == 0
    assert result.stdout.startswith("note.spv: note: wrapped-index")


def test_bad_files_do_not_stop_the_others(folder):
    result = run(folder, "text.comp", "guard.spv", "missing.spv", "note.spv", "--json")
    text, guard, missing, note = json.loads(result.stdout)["files"]

    assert result.returncode == 2
    assert result.stderr == f"text.comp: {text['error']}\nmissing.spv: {missing['error']}\n"
    assert "GLSL" in text["error"]
    assert (guard["path"], guard["error"]) == ("guard.spv", None)
    assert guard["findings"][0]["steps"][0]["line"] == 6
    assert {"id": 3, "name": "GUARDED"} in guard["findings"][0]["missing_spec"]
    assert note["findings"][0]["is_note"] is True


@pytest.mark.parametrize(
    "option",
    ["--local-size=8,8", "--local-size=8,0,1", "--local-size=1,1,1,1", "--spec=3", "--spec=a=1"],
)
def test_bad_flags(folder, option):
    result = run(folder, "guard.spv", option)
    assert (result.returncode, result.stdout) == (2, "")
    assert option.split("=")[0] + " takes" in result.stderr


def test_names_stay_text(folder):
    body = """OpLine %file 5 0 OpSelectionMerge %e None OpBranchConditional %varying %d %e
        %d = OpLabel OpLine %file 6 0 BARRIER OpBranch %e %e = OpLabel OpReturn"""
    module = assemble(body, debug='%file = OpString "a\\"{0}%s\n\x1b\udcff\u00e9"')
    (folder / "names.spv").write_bytes(module)
    name = 'a"{0}%s\n\x1b\ufffd\u00e9'

    data = json.loads(run(folder, "names.spv", "--json").stdout)
    assert data["files"][0]["findings"][0]["steps"][0]["file"] == name
    assert lanewise.audit(module).findings[0].steps[0].file == name
    assert 'a"{0}%s\\x0a\\x1b\ufffd\u00e9:6' in run(folder, "names.spv").stdout
