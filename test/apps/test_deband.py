"""The script, as a user runs it. The expected picture comes from NumPy."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

SCRIPT = Path(__file__).parents[2] / "apps" / "deband" / "deband.py"


def run_deband(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True)


def test_filters_and_evens_out_rows(tmp_path):
    light = np.maximum(0, 0.5 + 0.6 * np.sin(np.arange(37) / 3))[:, None, None]
    rgb = (np.random.default_rng(1).integers(0, 230, (37, 411, 3)) * light).astype(np.uint8)
    Image.fromarray(rgb).save(tmp_path / "in.png")
    padded = np.pad(rgb, ((1, 1), (1, 1), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
    median = np.median(windows, axis=(3, 4)).astype(int)
    mean = np.maximum(16 * median.sum(axis=(1, 2), keepdims=True) // (411 * 3), 1)
    expected = np.minimum((median * 16 * round(rgb.mean()) + mean // 2) // mean, 255)

    result = run_deband(tmp_path / "in.png", tmp_path / "out.png")

    assert (result.returncode, result.stderr) == (0, "")
    assert "Validation" not in result.stdout
    assert result.stdout.endswith("The CPU computes the same bytes.\n")
    np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), expected)


def test_refuses_a_deep_picture(tmp_path):
    Image.new("I;16", (4, 4)).save(tmp_path / "in.png")

    result = run_deband(tmp_path / "in.png", tmp_path / "out.png")

    assert result.returncode == 1
    assert result.stderr.endswith("in.png has more than 8 bits a channel\n")
