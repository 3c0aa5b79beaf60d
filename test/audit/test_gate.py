"""What a project needs to run the audit in CI."""

import json
import os
import subprocess
from urllib.parse import unquote

import pytest
from shaders import compile_glsl, glsl

SOURCE = """#version 450
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 3) const bool GUARDED = true;
layout(constant_id = 5) const float SCALE = 1;
layout(push_constant) uniform Params { uvec4 v; uint n; };
layout(binding = 0) buffer Data { float data[]; };
void main() {
    data[0] = VALUE * SCALE;
    if (GUARDED && gl_GlobalInvocationID.y >= n)
        return;
    barrier();
}
"""
INDEXED = SOURCE.replace("barrier();", "barrier();\ndata[1] = v[n];")


def build(folder, path, source=SOURCE, value=1, flags=("-g",)):
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_bytes(compile_glsl(source, f"-DVALUE={value}", *flags, name="rows.comp"))


@pytest.fixture
def folder(tmp_path):
    build(tmp_path, "out/a/rows_1.spv")
    build(tmp_path, "out/b/rows_2.spv", value=2)
    (tmp_path / "out/notes.txt").write_text("not a module")
    return tmp_path


def run(folder, *arguments, **keywords):
    command = [os.environ["LANEWISE"], "audit", *arguments]
    keywords = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | keywords
    return subprocess.run(command, cwd=folder, text=True, errors="replace", **keywords)


def run_with(folder, project, *arguments):
    text = project if isinstance(project, str) else json.dumps(project)
    (folder / "project.json").write_text(text)
    return run(folder, "--project", "project.json", "out", *arguments)


def failing(result):
    return [file["path"] for file in json.loads(result.stdout)["files"] if file["findings"]]


def test_variants_share_a_finding(folder):
    result = run(folder, "out")

    assert result.returncode == 1
    assert result.stdout.count("divergent-barrier") == 1
    assert result.stdout.startswith("out/a/rows_1.spv: error")
    assert "also in: out/b/rows_2.spv" in result.stdout
    assert failing(run(folder, "out", "--json")) == ["out/a/rows_1.spv", "out/b/rows_2.spv"]


def test_modules_without_lines_are_not_merged(tmp_path):
    for name in ["a.spv", "b.spv"]:
        build(tmp_path, name, flags=())
    assert run(tmp_path, ".").stdout.count("divergent-barrier") == 2


def test_other_stages_are_skipped_unless_nothing_else_is_audited(folder):
    fragment = compile_glsl("#version 450\nvoid main() {}", name="shader.frag")
    (folder / "out/shade.spv").write_bytes(fragment)
    result = run(folder, "out", "--spec", "GUARDED=false")

    assert (result.returncode, result.stderr) == (0, "")
    assert "out/shade.spv: Skipped" in result.stdout
    assert run(folder, "out/shade.spv").returncode == 2


def test_a_linked_folder_is_audited(folder):
    (folder / "top").mkdir()
    (folder / "top/link").symlink_to(folder / "out/a")
    assert failing(run(folder, "top", "--json")) == ["top/link/rows_1.spv"]


def test_an_empty_folder_does_not_pass(tmp_path):
    result = run(tmp_path, ".")
    assert (result.returncode, "no .spv file" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "values", [{"local_size": [64, 1, 1]}, {"spec": {"GUARDED": False}}, {"spec": {"1": 1}}]
)
@pytest.mark.parametrize(
    "pattern", ["*_1.spv", "out/a/*", "**/a/rows_?.spv", "./out/a/", "out/**/*1.spv"]
)
def test_values_for_a_pattern(folder, pattern, values):
    result = run_with(folder, {"shaders": [{"modules": pattern, **values}]}, "--json")
    assert (failing(result), result.stderr) == (["out/b/rows_2.spv"], "")


def test_later_entries_and_then_flags_win(folder):
    shaders = [
        {"modules": "*", "spec": {"GUARDED": False}},
        {"modules": "rows_2.spv", "spec": {"GUARDED": True}},
    ]
    assert failing(run_with(folder, {"shaders": shaders}, "--json")) == ["out/b/rows_2.spv"]
    assert run_with(folder, {"shaders": shaders}, "--spec", "GUARDED=0").returncode == 0


def test_patterns_start_at_the_project_file(folder):
    run_with(
        folder, "\ufeff// A comment\r\n" + '{"shaders": [{"modules": "out/**", "spec": {"1": 1}}]}'
    )
    assert run(folder / "out/a", "--project", "../../project.json", "rows_1.spv").returncode == 0


@pytest.mark.parametrize(
    ("where", "status"),
    [
        ({"source": "rows.comp", "line": 11}, 0),
        ({"source": "*.comp", "line": 9, "kind": "divergent-barrier"}, 0),
        ({"modules": "out/**"}, 0),
        ({"modules": "rows_1.spv"}, 1),
        ({"source": "rows.comp", "line": 8}, 1),
        ({"source": "rows.comp", "kind": "wrapped-index"}, 1),
    ],
)
def test_suppression(folder, where, status):
    result = run_with(folder, {"suppress": [{**where, "reason": "Rows come in fours."}]}, "--json")
    first = json.loads(result.stdout)["files"][0]

    assert result.returncode == status
    if first["findings"]:
        assert "suppress[0] matches no finding" in result.stderr
    else:
        assert first["accepted"][0]["reason"] == "Rows come in fours."


@pytest.mark.parametrize(
    ("project", "message"),
    [
        ("", "not JSON"),
        ('{"shaders": [],}', "line 1"),
        ('{"shaders": [], "shaders": []}', "twice"),
        ("[" * 100_000, "nests"),
        ([], "has to be an object"),
        ({"shader": []}, 'the key "shader"'),
        ({"shaders": [{"local_size": [1, 1, 1]}]}, 'shaders[0] needs the key "modules"'),
        ({"shaders": [{"modules": "*", "local_size": [8, 8]}]}, "three numbers"),
        ({"shaders": [{"modules": "*", "local_size": [8, 0, 1]}]}, "local_size[1]"),
        ({"shaders": [{"modules": "*", "spec": {"3": "true"}}]}, "without quotes"),
        ({"shaders": [{"modules": "*", "spec": {"-3": 1}}]}, "no constant's id or name"),
        ({"shaders": [{"modules": "*", "spec": {"3": 1, "GUARDED": 0}}]}, "two different"),
        ({"shaders": [{"modules": "*", "spec": {"3": 2**64 - 1}}]}, "too large"),
        ({"suppress": [{"modules": "*"}]}, 'needs the key "reason"'),
        ({"suppress": [{"modules": "*", "reason": " "}]}, "not blank"),
        ({"suppress": [{"reason": "All."}]}, "would suppress everything"),
        ({"suppress": [{"modules": "*", "line": 3, "reason": "It."}]}, "needs a source"),
        ({"suppress": [{"kind": "barrier", "reason": "It."}]}, "one of divergent-barrier"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_project_file(folder, project, message):
    result = run_with(folder, project)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_a_filter_by_kind(tmp_path):
    build(tmp_path, "both.spv", INDEXED)
    result = run(tmp_path, "--kind", "dynamic-vector-index", "both.spv")

    assert (result.returncode, result.stdout.count("error:")) == (1, 1)
    assert "divergent-barrier" not in result.stdout
    assert run(tmp_path, "--kind", "wrapped-index", "both.spv").returncode == 0
    assert run(tmp_path, "--kind", "barrier", "both.spv").returncode == 2


@pytest.mark.parametrize("flags", [["-g"], []], ids=["lines", "no lines"])
def test_only_new_findings_fail_against_a_baseline(tmp_path, flags):
    def check(source):
        build(tmp_path, "rows.spv", source, flags=flags)
        return run(tmp_path, ".", "--baseline", "known.json")

    build(tmp_path, "rows.spv", flags=flags)
    assert run(tmp_path, "rows.spv", "--write-baseline", "known.json").returncode == 0

    assert check(SOURCE.replace("void main() {", "\n\nvoid main() { data[5] = 1;")).returncode == 0
    result = check(INDEXED)
    assert (result.returncode, "divergent-barrier" in result.stdout) == (1, False)
    assert check(SOURCE.replace("barrier();", "barrier();\nbarrier();")).returncode == 1
    assert run(tmp_path, ".", "--baseline", "known.json", "--kind", "wrapped-index").stderr == ""
    result = check(SOURCE.replace("barrier();", ""))
    assert (result.returncode, "write it again" in result.stderr) == (0, True)


def test_a_baseline_replaces_only_a_baseline_and_only_when_complete(folder):
    module = (folder / "out/a/rows_1.spv").read_bytes()
    assert run(folder, "--write-baseline", "out/a/rows_1.spv", "out").returncode == 2
    assert (folder / "out/a/rows_1.spv").read_bytes() == module

    assert run(folder, "--write-baseline", "known.json", "out", "missing.spv").returncode == 2
    assert not (folder / "known.json").exists()
    assert run(folder, "--write-baseline", "no/known.json", "out").returncode == 2
    assert run(folder, "--baseline", "known.json", "out").returncode == 2


def test_sarif(folder):
    build(folder, "out/z {b}.spv", INDEXED, flags=())
    (folder / "out/cut.spv").write_bytes(b"\x03\x02")
    project = {"suppress": [{"kind": "dynamic-vector-index", "reason": "Desktop only."}]}
    report = json.loads(run_with(folder, project, "--sarif").stdout)
    (only_run,) = report["runs"]
    merged, without_lines, suppressed = only_run["results"]

    assert report["version"] == "2.1.0"
    assert merged["ruleId"] in [rule["id"] for rule in only_run["tool"]["driver"]["rules"]]
    assert merged["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "rows.comp"},
        "region": {"startLine": 11},
    }
    assert merged["relatedLocations"][0]["physicalLocation"]["region"] == {"startLine": 9}
    assert (len(merged["properties"]["modules"]), merged["suppressions"]) == (2, [])

    place = without_lines["locations"][0]["physicalLocation"]
    assert " " not in place["artifactLocation"]["uri"]
    assert unquote(place["artifactLocation"]["uri"]) == "out/z {b}.spv"
    assert place["region"]["byteOffset"] > 0
    assert suppressed["suppressions"] == [{"kind": "external", "justification": "Desktop only."}]
    assert only_run["invocations"][0]["executionSuccessful"] is False


@pytest.mark.parametrize("flags", [[], ["--json"], ["--sarif"]])
def test_a_report_that_cannot_be_written_fails(folder, flags):
    with open("/dev/full", "w") as full:
        result = run(folder, "out", "--spec", "3=0", *flags, stdout=full)
    assert (result.returncode, "can't be written" in result.stderr) == (2, True)


def test_a_file_named_like_a_list(tmp_path):
    (tmp_path / "[a,b]").write_bytes(compile_glsl(glsl("")))
    assert run(tmp_path, "[a,b]").stdout == "[a,b]: clean\n"


def test_a_constant_may_be_nan(folder):
    assert run(folder, "out", "--spec", "5=nan", "--spec", "SCALE=nan").returncode == 1
    assert run(folder, "out", "--spec", "5=nan", "--spec", "5=1.5").returncode == 2


def test_the_command_does_not_load_halide():
    libraries = subprocess.check_output(["ldd", os.environ["LANEWISE"]], text=True)
    assert "libc.so" in libraries
    assert "halide" not in libraries.lower()
