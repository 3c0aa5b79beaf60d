"""The demo, run as a user runs it. The expected picture comes from NumPy."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def run_demo(*arguments: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([os.environ["DEMO"], *arguments], capture_output=True, text=True)


def sharpen(rgb: np.ndarray) -> np.ndarray:
    height, width, _ = rgb.shape
    padded = np.pad(rgb.astype(int), ((2, 2), (2, 2), (0, 0)), mode="edge")
    weights = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])
    total = sum(w * padded[y : y + height, x : x + width] for (y, x), w in np.ndenumerate(weights))
    return np.clip(3 * rgb.astype(int) - 2 * ((total + 128) // 256), 0, 255)


def save_noise(path: Path, mode: str, size: tuple[int, int]) -> Image.Image:
    noise = np.random.default_rng(1).bytes(size[0] * size[1] * len(mode))
    image = Image.frombytes(mode, size, noise)
    image.save(path)
    return image


@pytest.mark.parametrize(("mode", "size"), [("L", (1, 1)), ("RGBA", (275, 19))])
def test_sharpens_a_png(tmp_path: Path, mode: str, size: tuple[int, int]) -> None:
    source, output = tmp_path / "in.png", tmp_path / "out.png"
    expected = np.array(save_noise(source, mode, size).convert("RGBA" if "A" in mode else "RGB"))
    expected[..., :3] = sharpen(expected[..., :3])

    result = run_demo(source, output)

    assert (result.returncode, result.stderr) == (0, "")
    device, time, _, picture = result.stdout.splitlines()
    assert "llvmpipe" in device
    assert f" ms for {size[0]} x {size[1]} pixels" in time
    assert picture.endswith(str(output))
    np.testing.assert_array_equal(np.asarray(Image.open(output)), expected)


def test_sharpens_a_jpeg(tmp_path: Path) -> None:
    # Decoders may round differently, but not on a flat gray, which sharpening leaves alone.
    Image.new("RGB", (37, 5), (128, 128, 128)).save(tmp_path / "in.jpg")

    result = run_demo(tmp_path / "in.jpg", tmp_path / "out.png")

    assert (result.returncode, result.stderr) == (0, "")
    written = np.asarray(Image.open(tmp_path / "out.png"))
    np.testing.assert_array_equal(written, np.full((5, 37, 3), 128))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("missing.png", "No such file"),
        ("folder", "Is a directory"),
        ("empty.png", "not a PNG or JPEG"),
        ("text.png", "not a PNG or JPEG"),
        ("cut.png", "cut short"),
        ("huge.png", "longer than 6400 pixels"),
    ],
)
def test_unreadable_input_gets_one_line(tmp_path: Path, name: str, reason: str) -> None:
    (tmp_path / "folder").mkdir()
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.png").write_text("no picture")
    save_noise(tmp_path / "cut.png", "RGB", (32, 32))
    os.truncate(tmp_path / "cut.png", 1000)
    Image.new("1", (6401, 1)).save(tmp_path / "huge.png")

    result = run_demo(tmp_path / name, tmp_path / "out.png")

    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert name in line
    assert reason in line
    assert not (tmp_path / "out.png").exists()
