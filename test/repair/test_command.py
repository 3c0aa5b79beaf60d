import os
import struct
import subprocess

import pytest
from shaders import compile_glsl, glsl, kinds

import lanewise

EARLY_RETURN = "if (CHECKED && lane >= n) return; barrier();"


def run(folder, body, *arguments):
    """Returns the result, having checked that the input and nothing else is as it was."""
    module = body if isinstance(body, bytes) else compile_glsl(glsl(body), "-g")
    (folder / "in.spv").write_bytes(module)
    command = [os.environ["LANEWISE"], "repair", "in.spv", *(arguments or ["-o", "out.spv"])]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (folder / "in.spv").read_bytes() == module
    assert list(folder.glob("*.tmp")) == []
    return result


def test_a_repair_is_written_and_reported(tmp_path):
    result = run(tmp_path, EARLY_RETURN)

    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("in.spv: repaired: divergent-barrier")
    assert (tmp_path / "out.spv").read_bytes() == lanewise.repair(tmp_path / "in.spv").spirv
    assert kinds(tmp_path / "out.spv") == set()


def test_what_is_left_fails_and_says_why(tmp_path):
    result = run(tmp_path, "for (uint i = lane; i < extents[n]; i++) barrier();")

    assert result.returncode == 1
    assert "in.spv: left: divergent-barrier" in result.stdout
    assert "why:     The loop has no exit" in result.stdout
    assert kinds(tmp_path / "out.spv") == {"divergent-barrier"}


@pytest.mark.parametrize("order", "<>")
def test_a_clean_module_comes_out_as_it_went_in(tmp_path, order):
    module = compile_glsl(glsl(EARLY_RETURN))
    count = len(module) // 4
    module = struct.pack(f"{order}{count}I", *struct.unpack(f"<{count}I", module))
    result = run(tmp_path, module, "-o", "out.spv", "--spec", "CHECKED=false")

    assert (result.returncode, result.stdout) == (0, "in.spv: clean\n")
    assert (tmp_path / "out.spv").read_bytes() == module


def test_the_project_file_gives_the_sizes(tmp_path):
    (tmp_path / "p.json").write_text('{"shaders": [{"modules": "in.spv", "spec": {"7": false}}]}')
    assert (
        run(tmp_path, EARLY_RETURN, "-o", "out.spv", "--project", "p.json").stdout
        == "in.spv: clean\n"
    )


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("in.spv", "is the input"),
        ("link.spv", "is the input"),
        ("no/out.spv", "No such file"),
        (".", "directory"),
        ("/dev/full", "No space"),
    ],
)
def test_a_bad_output(tmp_path, output, message):
    (tmp_path / "link.spv").symlink_to("in.spv")
    result = run(tmp_path, EARLY_RETURN, "-o", output)
    assert (result.returncode, result.stdout, message in result.stderr) == (2, "", True)


def test_bad_input_leaves_an_earlier_output(tmp_path):
    (tmp_path / "out.spv").write_text("earlier")
    result = run(tmp_path, compile_glsl(glsl(EARLY_RETURN))[:-4])

    assert (result.returncode, "truncated" in result.stderr) == (2, True)
    assert (tmp_path / "out.spv").read_text() == "earlier"
    with pytest.raises(lanewise.AuditError, match="truncated"):
        lanewise.repair(tmp_path / "in.spv")
