"""Runs the Vulkan suites on a recent lavapipe, and gives their modules to other GPUs' compilers.

Those compilers run nothing, so they show crashes and sizes, and can't show a wrong result.
"""

import os
import subprocess
from pathlib import Path

import pytest
from instructions import compare
from mesa import GPUS, LAVAPIPE, compile_modules, features_of


@pytest.fixture(scope="module")
def suites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("VK_")}
    result = subprocess.run(
        [
            *LAVAPIPE.launcher(),
            os.environ["TESTS"],
            "--gtest_brief=1",
            "--gtest_filter=*Vulkan*.*-*Slow*",
        ],
        env=inherited
        | LAVAPIPE.environment()
        | {"LANEWISE_TEST_MODULES": str(folder), "LANEWISE_TEST_MATRICES": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=3000,
    )
    return result, sorted(folder.glob("*.spv"))


def test_the_vulkan_suites_pass_on_a_recent_lavapipe(suites):
    result, _ = suites
    lines = [line for line in result.stdout.splitlines() if not line.startswith("Warning")]
    assert result.returncode == 0, "\n".join(lines)[-8000:]


def features_for(module: Path) -> set[str]:
    return set(module.with_suffix(".features").read_text().splitlines())


@pytest.mark.parametrize("gpu", GPUS)
def test_the_modules_compile(suites, gpu):
    features = features_of(GPUS[gpu])
    modules = [module for module in suites[1] if features_for(module) <= features]
    assert len(modules) > 100
    if GPUS[gpu].architecture != "amd64":
        # This compiler runs under an emulator.
        modules = [module for module in modules if module.stat().st_size < 30_000][::8]
    statistics = compile_modules(GPUS[gpu], modules)
    assert len(statistics) == len(modules)
    assert all(one.instructions > 0 for one in statistics)


def test_the_translation_for_metal_has_no_opaque_calls_outside_strict_float(suites):
    translated = 0
    for module in suites[1]:
        if features_for(module) & {
            "shaderFloat64",
            "shaderIntegerDotProduct",
            "shaderBufferInt64Atomics",
            "shaderSharedInt64Atomics",
            "shaderBufferFloat32AtomicAdd",
            "shaderSharedFloat32AtomicAdd",
            "cooperativeMatrix",
        }:
            continue  # Metal lacks these, or Debian 12's SPIRV-Cross does.
        command = ["spirv-cross", "--msl", "--msl-version", "20300", module]
        source = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert "spvMulExtended" not in source
        assert "optnone" not in source or module.with_suffix(".strict").exists(), module
        translated += 1
    assert translated > 100


# Mesa moves on, so these bounds are loose. They catch a kernel that has lost its native forms.
@pytest.mark.parametrize("gpu", ["Adreno 750", "Apple M1", "AMD Navi 31", "Mali-G610"])
def test_kernels_stay_near_their_twins_and_do_not_spill(gpu):
    has_exact_float16 = "shaderDenormPreserveFloat16" in features_of(GPUS[gpu])
    for name, row in compare(GPUS[gpu]).items():
        is_long = name == "sin_exp" or ("float16" in name and not has_exact_float16)
        assert row.fast.instructions <= 2 * row.twin.instructions, name
        assert row.exact.instructions <= (9 if is_long else 2.5) * row.twin.instructions, name
        assert row.exact.spills == row.fast.spills == 0, name
