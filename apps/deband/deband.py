"""Removes specks from a photograph, and the dark bands that flickering light leaves across it.

A 3x3 median filters the picture, and then each row is scaled to the picture's mean brightness.
It runs on the GPU and checks the result against the CPU's.
"""

import argparse
import sys

import halide as hl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import lanewise

THREADS = 64
MAX_WIDTH = 65536  # The sum of a row, in 16ths, has to fit 32 bits.


def middle(a: hl.Expr, b: hl.Expr, c: hl.Expr) -> hl.Expr:
    return hl.max(hl.min(a, b), hl.min(hl.max(a, b), c))


def deband(padded: hl.Buffer, brightness: int, on_gpu: bool) -> hl.Func:
    """`padded` has rows of interleaved RGB, with a border of one pixel."""
    x, y, lane, thread = hl.vars("x y lane thread")
    median, partial, mean, even = map(hl.Func, ["median", "partial", "mean", "even"])
    length = padded.width() - 6

    columns = [[padded[x + dx, y + dy] for dy in (0, 1, 2)] for dx in (0, 3, 6)]
    median[x, y] = middle(
        hl.max(*(hl.min(*column) for column in columns)),
        middle(*(middle(*column) for column in columns)),
        hl.min(*(hl.max(*column) for column in columns)),
    )

    steps, threads = hl.RDom([(0, -(-length // THREADS))]), hl.RDom([(0, THREADS)])
    index = steps.x * THREADS + x
    partial[x, y] = 0
    partial[x, y] += hl.select(index < length, hl.i32(median[hl.min(index, length - 1), y]), 0)
    mean[y] = hl.max(16 * hl.sum(partial[threads.x, y]) // length, 1)
    even[x, y] = hl.u8_sat((hl.i32(median[x, y]) * 16 * brightness + mean[y] // 2) // mean[y])

    guard = hl.TailStrategy.GuardWithIf
    even.bound(x, 0, length).bound(y, 0, padded.height() - 2)
    median.compute_root().align_storage(x, 16).split(x, x, lane, 16, guard).vectorize(lane)
    mean.compute_at(even, y)
    if on_gpu:
        median.gpu_tile(x, thread, THREADS, guard).gpu_blocks(y)

        # A block takes a row. Its threads meet in shared memory for the sums, and for the mean.
        even.split(x, x, lane, 16, guard).vectorize(lane).split(x, x, thread, THREADS, guard)
        even.reorder(lane, x, thread).gpu_blocks(y).gpu_threads(thread)
        partial.compute_at(even, y).store_in(hl.MemoryType.GPUShared).gpu_threads(x)
        partial.update().gpu_threads(x)
        mean.store_in(hl.MemoryType.GPUShared)
    return even


def run(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    height, width, _ = rgb.shape
    if width > MAX_WIDTH:
        raise ValueError(f"the picture is wider than {MAX_WIDTH} pixels")
    padded = hl.Buffer(np.pad(rgb, ((1, 1), (1, 1), (0, 0)), "edge").reshape(height + 2, -1), "rgb")
    brightness, size = round(rgb.mean()), [3 * width, height]

    target = lanewise.device_target()
    pipeline = lanewise.enable(deband(padded, brightness, on_gpu=True), target, on_kernel=print)
    result = np.array(pipeline.realize(size, target))
    if not np.array_equal(result, deband(padded, brightness, on_gpu=False).realize(size)):
        raise ValueError("the GPU and the CPU disagree")
    print("The CPU computes the same bytes.")
    return result.reshape(rgb.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="a picture with 8 bits a channel")
    parser.add_argument("output")
    arguments = parser.parse_args()
    try:
        picture = Image.open(arguments.input)
        if picture.mode[0] in "IF":
            raise ValueError(f"{arguments.input} has more than 8 bits a channel")
        Image.fromarray(run(np.array(picture.convert("RGB")))).save(arguments.output)
    except (OSError, ValueError, hl.HalideError) as error:
        sys.exit(f"deband: {error}")


if __name__ == "__main__":
    main()
