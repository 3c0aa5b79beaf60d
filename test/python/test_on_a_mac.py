"""The program for a Mac can't run on Metal here, so it runs on Vulkan and compiles for Metal."""

import runpy
from pathlib import Path

import halide as hl

import lanewise

PROGRAM = runpy.run_path(str(Path(__file__).parent.parent / "metal" / "on_a_mac.py"))


def test_each_case_compiles_for_metal():
    for name, build in PROGRAM["CASES"].items():
        for kernel in lanewise.inspect(build(True), hl.Target("arm-64-osx-metal")):
            assert "kernel void" in kernel.variants[0].source, name


def test_it_tells_a_right_result_from_a_wrong_one():
    target = lanewise.device_target()
    for name, build in PROGRAM["CASES"].items():
        if name != "longs" or target.has_feature(hl.TargetFeature.VulkanInt64):
            assert PROGRAM["verdict"](build, target) == "right", name

    def differs(on_gpu):
        return PROGRAM["staged"](False, 1 + on_gpu)(on_gpu)

    assert PROGRAM["verdict"](differs, target) == "WRONG"
