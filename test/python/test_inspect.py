import re
import subprocess
from pathlib import Path

import halide as hl
import numpy as np
import pytest

import lanewise
from lanewise import KernelExit, LaneGroups, MemoryAccess

VULKAN = hl.Target("host-vulkan")
HEADER = Path(__file__).parents[2] / "include" / "lanewise" / "compiled_kernel.h"


def every_fifth(source):
    x, lane, thread = hl.vars("x lane thread")
    picked = hl.Func("picked")
    picked[x] = hl.require(source[5 * x] >= 0, source[5 * x])
    picked.split(x, x, lane, 7, hl.TailStrategy.RoundUp).vectorize(lane)
    return picked.gpu_tile(x, thread, 2, hl.TailStrategy.RoundUp)


@pytest.fixture(scope="module")
def kernel():
    [only] = lanewise.inspect(every_fifth(hl.ImageParam(hl.Float(32), 1, "samples")), VULKAN)
    return only


def test_a_report_has_lanes_accesses_and_exits(kernel):
    load, store = kernel.variants[0].accesses[0], kernel.variants[0].accesses[-1]

    assert kernel.name.startswith("picked")
    assert kernel.device_api == hl.DeviceAPI.Vulkan
    assert kernel.vectors == [LaneGroups(7, [4, 3])]
    assert load == MemoryAccess(
        MemoryAccess.Kind.Load,
        "samples",
        "float32x7",
        [4] * 7,
        MemoryAccess.Limit.Stride,
        "its lanes lie 5 elements apart",
    )
    assert (store.kind, store.limit) == (MemoryAccess.Kind.Store, MemoryAccess.Limit.Alignment)
    assert set(kernel.exits) == {
        KernelExit("requirement_failed()", KernelExit.Lowering.Return, "no barrier can follow")
    }
    assert str(kernel).startswith(f"kernel {kernel.name}\n  7 lanes: 4 + 3\n")


def test_a_report_has_the_code(kernel):
    variant = kernel.variants[-1]
    text = subprocess.check_output(["spirv-dis", "--raw-id", "-"], input=variant.spirv).decode()

    assert re.findall(r"Op\w+", text) == re.findall(r"Op\w+", variant.spirv_text)
    assert "OpEntryPoint GLCompute" in text
    assert "samples[" in variant.ir
    assert "x7" not in variant.ir


def test_other_apis_have_no_spirv():
    x, thread, count = hl.Var("x"), hl.Var("thread"), hl.Func("count")
    count[x] = x
    count.vectorize(x, 8, hl.TailStrategy.RoundUp).gpu_tile(x, thread, 4)

    [kernel] = lanewise.inspect(hl.Pipeline(count), hl.Target("host-metal"))

    assert kernel.device_api == hl.DeviceAPI.Metal
    assert (kernel.variants[0].spirv, kernel.variants[0].spirv_text) == (b"", "")
    assert lanewise.inspect(count, hl.Target("host-cuda")) == []


@pytest.mark.parametrize("enum", [MemoryAccess.Kind, MemoryAccess.Limit, KernelExit.Lowering])
def test_enumerations_match_the_header(enum):
    body = re.search(rf"enum class {enum.__name__}\b.*?{{(.*?)}}", HEADER.read_text(), re.DOTALL)[1]
    names = re.findall(r"\w+", re.sub("///.*", "", body).replace("None", "Nothing"))

    assert [enum(value).name for value in range(len(enum))] == names


def test_on_kernel_sees_each_compile_and_an_upload_is_read():
    array, seen = np.arange(70, dtype=np.float32), []
    samples = hl.Buffer(array)
    lanewise.copy_to_device(samples)
    array[:] = -1  # The host is not marked dirty, so only the upload has the data.

    result = lanewise.enable(every_fifth(samples), VULKAN, on_kernel=seen.append).realize(
        [14], VULKAN
    )

    np.testing.assert_array_equal(result, np.arange(0, 70, 5))
    assert [kernel.vectors for kernel in seen] == [[LaneGroups(7, [4, 3])]]


def test_an_exception_in_on_kernel_stops_the_compile():
    func = every_fifth(hl.ImageParam(hl.Float(32), 1))

    with pytest.raises(hl.HalideError, match="on_kernel raised ZeroDivisionError"):
        lanewise.enable(func, VULKAN, on_kernel=lambda kernel: 1 / 0).compile_jit(VULKAN)


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match=r"inspect\(\) takes an hl.Target"):
        lanewise.inspect(hl.Pipeline(), "host-vulkan")
    with pytest.raises(hl.HalideError, match="undefined"):
        lanewise.inspect(hl.Pipeline(), VULKAN)
    with pytest.raises(hl.HalideError, match="undefined"):
        lanewise.copy_to_device(hl.Buffer())
