"""Runs the viewer on a virtual screen, presses its keys, and reads that screen."""

import os
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

WIDTH, HEIGHT = 1000, 600


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class Desktop:
    def __init__(self, folder: Path, display: str) -> None:
        self.folder = folder
        self.environment = os.environ | {
            "DISPLAY": display,
            "VK_ADD_LAYER_PATH": os.environ["TEST_LAYER"],
            "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation:VK_LAYER_LANEWISE_test",
            "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
            "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
            "TEST_LAYER_FRAMES": str(folder / "frames"),
        }
        (folder / "frames").touch()

    def xdotool(self, *arguments: object) -> str:
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def frames(self) -> list[str]:
        """The layer's counts at each frame."""
        return (self.folder / "frames").read_text().split("\n")[:-1]

    def screenshot(self) -> np.ndarray:
        """Of a frame that was begun after this call. Xvfb keeps its screen in the XWD format."""
        first = len(self.frames())
        wait_for(lambda: len(self.frames()) > first + 8)
        dump = (self.folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack(">25I", dump[:100])
        pixels = np.frombuffer(dump, np.uint8, offset=header[0] + 12 * header[19])
        return pixels.reshape(HEIGHT, WIDTH, 4)[..., 2::-1]


@pytest.fixture
def desktop(tmp_path):
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", tmp_path]
    command += ["-screen", "0", f"{WIDTH}x{HEIGHT}x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield Desktop(tmp_path, f":{server.stdout.readline().strip()}")
        server.kill()  # it can miss a gentler signal


def test_the_screen_shows_what_the_cpu_computes_and_nothing_crosses_the_host(desktop, tmp_path):
    with (tmp_path / "output").open("w") as output:
        command = [os.environ["VIEWER"], tmp_path / "cpu.ppm"]
        viewer = subprocess.Popen(command, env=desktop.environment, stdout=output, stderr=output)
    try:
        window = wait_for(lambda: desktop.xdotool("search", "--name", "^Lanewise: sharp")).strip()
        desktop.xdotool("windowmove", window, 0, 0, "windowfocus", window)

        def press(keys: str, title: str) -> np.ndarray:
            desktop.xdotool("key", *keys.split())
            wait_for(lambda: title in desktop.xdotool("getwindowname", window))
            return desktop.screenshot()

        moving = desktop.screenshot()
        wait_for(lambda: not np.array_equal(desktop.screenshot(), moving))
        paused = press("space", "paused")
        sharper = press("Up Up", "sharpness 24")
        assert np.array_equal(sharper[:, :320], paused[:, :320])
        assert (sharper[:540, 320:960] != paused[:540, 320:960]).mean() > 0.2
        press("c Left", "contrast 15, from column 280")
        steady = desktop.frames()

        desktop.xdotool("windowsize", window, 701, 333)
        wait_for(lambda: desktop.frames()[-1] != steady[-1])
        last = press("x", "contrast 14")
        desktop.xdotool("key", "Escape")
        assert viewer.wait(60) == 0
    finally:
        viewer.kill()

    Image.fromarray(last).save(tmp_path / "screenshot.png")
    assert "Validation" not in (tmp_path / "output").read_text()
    np.testing.assert_array_equal(last[:333, :701], Image.open(tmp_path / "cpu.ppm"))
    # One wait and four allocations, all at the start, and no memory is mapped during any frame.
    assert len(steady) > 30
    assert set(steady) == {"1 4 0"}


def test_without_a_display_it_says_so():
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    result = subprocess.run(os.environ["VIEWER"], env=environment, capture_output=True, text=True)

    assert result.returncode == 1
    assert "DISPLAY" in result.stderr
