from pathlib import Path

import halide as hl
import numpy as np
import pytest

import lanewise

VULKAN = hl.Target("host-vulkan")
PIXELS = np.random.default_rng(1).integers(0, 256, (9, 131), dtype=np.uint8)


def invert(source: hl.ImageParam | hl.Buffer) -> hl.Func:
    x, y, lane, thread_x, thread_y = hl.vars("x y lane thread_x thread_y")
    inverted = hl.Func("inverted")
    inverted[x, y] = 255 - source[x, y]
    return inverted.split(x, x, lane, 16).vectorize(lane).gpu_tile(x, y, thread_x, thread_y, 4, 4)


def test_realizes_a_func() -> None:
    pipeline = lanewise.enable(invert(hl.Buffer(PIXELS)), VULKAN)

    assert isinstance(pipeline, hl.Pipeline)
    np.testing.assert_array_equal(pipeline.realize([131, 9], VULKAN), 255 - PIXELS)


def test_a_funcs_own_methods_go_through_lanewise() -> None:
    func = invert(hl.Buffer(PIXELS))

    lanewise.enable(func, VULKAN)

    np.testing.assert_array_equal(func.realize([131, 9], VULKAN), 255 - PIXELS)


def test_changes_a_pipeline_in_place() -> None:
    pipeline = hl.Pipeline(invert(hl.Buffer(PIXELS)))
    result = np.zeros_like(PIXELS)
    output = hl.Buffer(result)

    assert lanewise.enable(pipeline, VULKAN) is pipeline
    pipeline.realize(output, VULKAN)
    output.copy_to_host()

    np.testing.assert_array_equal(result, 255 - PIXELS)


def test_a_callable_takes_numpy_arrays() -> None:
    image = hl.ImageParam(hl.UInt(8), 2, "image")
    run = lanewise.enable(invert(image), VULKAN).compile_to_callable([image], VULKAN)
    once, twice = np.zeros_like(PIXELS), np.zeros_like(PIXELS)

    run(PIXELS, once)
    run(once, twice)

    np.testing.assert_array_equal(once, 255 - PIXELS)
    np.testing.assert_array_equal(twice, PIXELS)


def test_compiles_ahead_of_time(tmp_path: Path) -> None:
    image = hl.ImageParam(hl.UInt(8), 2, "image")
    target = hl.Target("arm-64-android-vulkan-no_runtime")
    output = tmp_path / "invert.o"

    lanewise.enable(invert(image), target).compile_to_object(str(output), [image], "invert", target)

    assert b"lanewise_launch" in output.read_bytes()


@pytest.mark.parametrize(("options", "is_wide"), [({}, True), ({"host_lane_limit": 4}, False)])
def test_options_are_keywords(tmp_path: Path, options: dict[str, int], is_wide: bool) -> None:
    x, count, host = hl.Var("x"), hl.Func("count"), hl.get_host_target()
    count[x] = x
    count.vectorize(x, 16, hl.TailStrategy.RoundUp)
    output = tmp_path / "count.stmt"

    pipeline = lanewise.enable(count, host, **options)
    pipeline.compile_to_lowered_stmt(str(output), [], hl.StmtOutputFormat.Text, host)

    assert (", 1, 16)" in output.read_text()) == is_wide


def test_an_unknown_option_lists_the_known_ones() -> None:
    image, target = hl.ImageParam(hl.UInt(8), 2, "image"), hl.Target("arm-64-android-vulkan")

    with pytest.raises(TypeError, match=r"colour.*disabled_passes, host_lane_limit"):
        lanewise.enable(invert(image), target, colour="red")


def test_a_disabled_pass_does_not_run(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    image, target = hl.ImageParam(hl.UInt(8), 2, "image"), hl.Target("arm-64-android-vulkan")
    monkeypatch.setenv("LANEWISE_DUMP", str(tmp_path))

    lanewise.inspect(invert(image), target, disabled_passes=["delay_stores"])

    assert list(tmp_path.rglob("*_reuse_loads.stmt"))
    assert not list(tmp_path.rglob("*_delay_stores.stmt"))


def test_compile_errors_are_halide_errors() -> None:
    func = invert(hl.Buffer(PIXELS))

    with pytest.raises(hl.HalideError, match="host_lane_limit"):
        lanewise.enable(func, VULKAN, host_lane_limit=-1)
    with pytest.raises(hl.HalideError, match="same Target"):
        lanewise.enable(func, hl.get_host_target()).compile_jit(VULKAN)
    with pytest.raises(hl.HalideError, match="empty"):
        lanewise.enable(hl.Func("empty"), VULKAN)
    with pytest.raises(hl.HalideError, match="undefined"):
        lanewise.enable(hl.Pipeline(), VULKAN)


def test_a_failed_check_in_a_kernel_is_a_halide_error() -> None:
    x, thread, checked = hl.Var("x"), hl.Var("thread"), hl.Func("checked")
    checked[x] = hl.require(x != 21, x, x * 1000)
    checked.gpu_tile(x, thread, 16)

    with pytest.raises(hl.HalideError, match="21000"):
        lanewise.enable(checked, VULKAN).realize([32], VULKAN)


def test_wrong_types_are_named() -> None:
    with pytest.raises(TypeError, match="Pipeline, not ndarray"):
        lanewise.enable(PIXELS, VULKAN)
    with pytest.raises(TypeError, match="Target, not str"):
        lanewise.enable(invert(hl.Buffer(PIXELS)), "host-vulkan")


def test_a_devices_target_runs_on_it() -> None:
    [device] = lanewise.devices()
    target = lanewise.device_target()

    result = lanewise.enable(invert(hl.Buffer(PIXELS)), target).realize([131, 9], target)

    assert "llvmpipe" in device.name
    assert target == hl.Target(device.target) == hl.Target(lanewise.selected_device().target)
    assert target.has_feature(hl.TargetFeature.VulkanInt8)
    np.testing.assert_array_equal(result, 255 - PIXELS)
