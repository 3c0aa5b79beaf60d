"""The command line of C++ and Python generators that run through Lanewise."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

Generate = Callable[..., subprocess.CompletedProcess[str]]

CPP = [os.environ["GENERATOR"]]
SCRIPT = Path(__file__).with_name("brighten_generator.py")
PYTHON = [sys.executable, "-m", "lanewise.generate", str(SCRIPT)]
VULKAN = "target=host-vulkan-no_runtime"
NO_GPU_LOOP = "no GPU loop"

both_languages = pytest.mark.parametrize(
    "generate", [CPP, PYTHON], ids=["cpp", "py"], indirect=True
)


@pytest.fixture
def generate(request: pytest.FixtureRequest, tmp_path: Path) -> Generate:
    def run(*arguments: str, succeeds: bool = True) -> subprocess.CompletedProcess[str]:
        command = [*getattr(request, "param", CPP), "-g", "brighten", "-o", tmp_path, *arguments]
        result = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        return result

    return run


def assert_uses_lanewise(output: Path) -> None:
    contents = output.read_bytes()
    assert b"lanewise_launch" in contents
    assert b"halide_vulkan_run" not in contents


def test_writes_every_kind_of_output(generate: Generate, tmp_path: Path) -> None:
    outputs = {
        "assembly": "s",
        "bitcode": "bc",
        "c_header": "h",
        "c_source": "halide_generated.cpp",
        "compiler_log": "halide_compiler_log",
        "conceptual_stmt": "conceptual.stmt",
        "conceptual_stmt_html": "conceptual.stmt.html",
        "cpp_stub": "stub.h",
        "device_code": "device_code",
        "function_info_header": "function_info.h",
        "hlpipe": "hlpipe",
        "llvm_assembly": "ll",
        "object": "o",
        "python_extension": "py.cpp",
        "pytorch_wrapper": "pytorch.h",
        "registration": "registration.cpp",
        "schedule": "schedule.h",
        "static_library": "a",
        "stmt": "stmt",
        "stmt_html": "stmt.html",
    }
    result = generate("-e", ",".join(outputs), "-f", "lift", "-n", "base", VULKAN)

    assert result.stdout == ""
    for suffix in outputs.values():
        assert (tmp_path / f"base.{suffix}").stat().st_size > 0
    for suffix in ["s", "halide_generated.cpp", "ll", "o", "a", "stmt"]:
        assert_uses_lanewise(tmp_path / f"base.{suffix}")
    assert "int lift(" in (tmp_path / "base.h").read_text()
    assert "OpEntryPoint GLCompute" in (tmp_path / "base.device_code").read_text()
    assert b"OpEntryPoint" not in (tmp_path / "base.o").read_bytes()


@both_languages
def test_generates_for_android(generate: Generate, tmp_path: Path) -> None:
    generate("-e", "object", "target=arm-64-android-vulkan-no_runtime", "lanes=32")

    output = tmp_path / "brighten.o"
    assert_uses_lanewise(output)
    assert "AArch64" in subprocess.check_output(["readelf", "-h", output], text=True)


def test_compiles_each_of_several_targets_for_itself(generate: Generate, tmp_path: Path) -> None:
    generate("-e", "object", f"{VULKAN},host-no_runtime")

    assert_uses_lanewise(tmp_path / "brighten-host-vulkan-no_runtime.o")
    assert b"lanewise" not in (tmp_path / "brighten-host-no_runtime.o").read_bytes()


@pytest.mark.parametrize(
    ("target", "use_gpu", "warns"),
    [("host-vulkan", "false", True), ("host-vulkan", "true", False), ("host", "false", False)],
)
def test_warns_of_a_vulkan_target_without_gpu_loops(
    generate: Generate, target: str, use_gpu: str, warns: bool
) -> None:
    result = generate("-e", "stmt", f"target={target}", f"use_gpu={use_gpu}")

    assert result.stdout.count(NO_GPU_LOOP) == int(warns)


def test_python_generators_take_an_autoscheduler(tmp_path: Path) -> None:
    command = [*PYTHON, "-g", "brighten", "-o", tmp_path, "-e", "stmt,schedule", VULKAN]
    subprocess.run([*command, "-p", os.environ["LI2018"], "autoscheduler=Li2018"], check=True)

    assert_uses_lanewise(tmp_path / "brighten.stmt")
    schedule = (tmp_path / "brighten.schedule.h").read_text()
    assert "Li2018" in schedule
    assert "lanewise" not in schedule


@both_languages
def test_refuses_an_unknown_parameter(generate: Generate) -> None:
    assert "colour" in generate("-e", "stmt", VULKAN, "colour=red", succeeds=False).stdout


@both_languages
def test_lists_the_generators_when_the_name_is_unknown(generate: Generate) -> None:
    output = generate("-g", "darken", VULKAN, succeeds=False).stdout

    assert "Generator not found: darken" in output
    assert "brighten" in output


def test_rungen_runs_a_library() -> None:
    command = [os.environ["RUNGEN"], "--output_extents=[64,4]", "input=constant:200:[64,4]"]
    command += ["amount=30", "--benchmarks=all", "--benchmark_min_time=0.01"]

    assert "Benchmark for brighten" in subprocess.check_output(command, text=True)


@both_languages
def test_options_reach_the_compiler(
    generate: Generate, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("LANEWISE_DUMP", str(tmp_path))

    generate("-e", "stmt", VULKAN, "lanewise.disabled_passes=delay_stores,forward_stores")

    assert list(tmp_path.rglob("*_reuse_loads.stmt"))
    assert not list(tmp_path.rglob("*_stores.stmt"))


@both_languages
@pytest.mark.parametrize(
    ("option", "known"),
    [("colour=red", "disabled_passes, host_lane_limit"), ("disabled_passes=red", "reuse_loads")],
)
def test_an_unknown_name_lists_the_known_ones(generate: Generate, option: str, known: str) -> None:
    assert known in generate("-e", "stmt", VULKAN, f"lanewise.{option}", succeeds=False).stdout
