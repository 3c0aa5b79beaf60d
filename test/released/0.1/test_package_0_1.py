"""Uses every name of the Python package, the command and the environment of 0.1."""

import json
import os
import subprocess
import sys
from pathlib import Path

import halide as hl
import numpy as np
import pytest

import lanewise
import lanewise.generate

OFFLINE = hl.Target("x86-64-linux-vulkan")
VALUES = np.arange(48, dtype=np.int32)
GENERATOR = Path(__file__).parents[2] / "generators" / "brighten_generator.py"


def squares(source):
    x, lane, thread = hl.vars("x lane thread")
    square = hl.Func("square")
    square[x] = hl.require(source[x] >= 0, source[x] * source[x])
    return square.split(x, x, lane, 6).vectorize(lane).gpu_tile(x, thread, 4)


def test_devices_and_pipelines():
    device = lanewise.selected_device()
    assert isinstance(device, lanewise.Device)
    assert lanewise.devices()[0].name == device.name
    target = lanewise.device_target()
    assert target == hl.Target(device.target)

    source, kernels = hl.Buffer(VALUES), []
    lanewise.copy_to_device(source)
    pipeline = lanewise.enable(
        pipeline=squares(source), target=target, host_lane_limit=0, on_kernel=kernels.append
    )

    np.testing.assert_array_equal(pipeline.realize([48], target), VALUES**2)
    assert isinstance(kernels[0], lanewise.CompiledKernel)


def test_reports():
    [kernel] = lanewise.inspect(
        pipeline=squares(hl.Buffer(VALUES)), target=OFFLINE, host_lane_limit=0
    )
    variant, access, stop = kernel.variants[-1], kernel.variants[-1].accesses[-1], kernel.exits[0]
    kind, limit = lanewise.MemoryAccess.Kind, lanewise.MemoryAccess.Limit

    assert (kernel.device_api, str(kernel)) == (hl.DeviceAPI.Vulkan, kernel.summary)
    assert kernel.vectors == [lanewise.LaneGroups(lanes=6, groups=[4, 2])]
    assert isinstance(variant, lanewise.KernelVariant)
    assert "gpu_thread" in variant.ir
    assert "OpEntryPoint" in variant.spirv_text
    assert variant.preconditions == []
    assert (access.kind, access.buffer, access.type) == (kind.Store, kernel.name, "int32x6")
    assert (access.widths[0], access.limit) == (4, limit.Alignment)
    assert stop.lowering == lanewise.KernelExit.Lowering.Return
    assert all([access.reason, stop.what, stop.reason])
    assert {"Load", "Store", "Atomic"} <= set(kind.__members__)
    assert {"Return", "Guard", "Vote"} <= set(lanewise.KernelExit.Lowering.__members__)
    assert {"Nothing", "Lanes", "Stride", "Gather", "Masked", "Atomic"} <= set(limit.__members__)
    assert {"Alignment", "SharedArray", "Private"} <= set(limit.__members__)


def test_audit(tmp_path):
    source, module = tmp_path / "early.comp", tmp_path / "early.spv"
    source.write_text(
        "#version 450\nlayout(local_size_x = 8) in;\n"
        "void main() { if (gl_LocalInvocationID.x > 2) return; barrier(); }\n"
    )
    subprocess.run(["glslangValidator", "-V", "-g", source, "-o", module], check=True)

    report = lanewise.audit(module, local_size=(8, 1, 1), spec={3: 1})
    [finding] = report.findings
    step = finding.steps[0]
    assert isinstance(report, lanewise.AuditReport)
    assert isinstance(finding, lanewise.Finding)
    assert isinstance(step, lanewise.FindingStep)
    assert (finding.kind, finding.is_note) == ("divergent-barrier", False)
    assert (finding.entry_point, finding.missing_spec) == ("main", {})
    assert (step.role, step.file, step.line) == ("barrier", str(source), 3)
    assert all([report.remarks, finding.fix, str(finding), step.description, step.function])
    assert step.offset > 0
    with pytest.raises(lanewise.AuditError):
        lanewise.audit(b"not a module")

    flags = ["--json", "--local-size", "8,1,1", "--spec", "3=1"]
    done = subprocess.run([os.environ["LANEWISE"], "audit", *flags, module], capture_output=True)
    assert done.returncode == 1
    assert "divergent-barrier" in json.dumps(json.loads(done.stdout))


def test_command():
    def output(*arguments):
        return subprocess.check_output([os.environ["LANEWISE"], *arguments], text=True)

    assert lanewise.selected_device().target in output("devices")
    assert output("--version").startswith("0.")
    assert "cmake-dir" in output("--help")


def test_generate(tmp_path):
    arguments = ["-g", "brighten", "-o", tmp_path, f"target={OFFLINE}-no_runtime"]
    subprocess.run([sys.executable, "-m", "lanewise.generate", GENERATOR, *arguments], check=True)

    assert b"lanewise_launch" in (tmp_path / "brighten.a").read_bytes()
    assert callable(lanewise.generate.run)


def test_environment(tmp_path):
    script = "import test_package_0_1 as t; t.test_devices_and_pipelines()"
    settings = {
        "LANEWISE_AUDIT": "1",
        "LANEWISE_CACHE_MB": "8",
        "LANEWISE_DEVICE": "0",
        "LANEWISE_DIRECT_COPIES": "0",
        "LANEWISE_DUMP": str(tmp_path),
        "LANEWISE_PROFILE": "1",
        "LANEWISE_PUSH_DESCRIPTORS": "0",
        "LANEWISE_ROBUST": "0",
    }
    done = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=Path(__file__).parent,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert " ms " in done.stderr
    assert list(tmp_path.glob("*/variant0.spv"))
