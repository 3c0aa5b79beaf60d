import os
import re
import subprocess

import pytest


def run_matmul(*arguments):
    return subprocess.run([os.environ["MATMUL"], *arguments], capture_output=True, text=True)


def test_agrees_with_the_cpu_at_awkward_sizes():
    result = run_matmul("37", "70", "131")

    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"load \S+ int8x16: 16 bytes", result.stdout)
    assert "atomic" not in result.stdout
    assert "cooperative matrices: used" in result.stdout
    assert result.stdout.endswith("The CPU computes the same values.\n")


@pytest.mark.parametrize(("kind", "matrices"), [("float16", True), ("float32", False)])
def test_the_staged_product_agrees_with_the_cpu(kind, matrices):
    result = run_matmul("37", "170", "131", kind)

    # Halide itself warns where the CPU has no float16.
    assert result.returncode == 0, result.stderr
    assert ("cooperative matrices: used" in result.stdout) == matrices
    assert result.stdout.endswith("The CPU computes the same values.\n")


def test_refuses_an_unknown_type():
    result = run_matmul("4", "4", "4", "int4")

    assert result.returncode == 1
    assert result.stderr == "matmul: int4 is not int8, float16 or float32\n"


@pytest.mark.parametrize("size", ["0", "-4", "16385", "4x", "", "99999999999"])
def test_refuses_a_bad_size(size):
    result = run_matmul("4", size, "4")

    assert result.returncode == 1
    assert result.stderr == f"matmul: {size} is not a size from 1 to 16384\n"
