"""Runs one pipeline for each form that Lanewise prints on a Mac's own compiler and GPU.

Usage: python test/metal/on_a_mac.py [TARGET]. Each result is compared with the CPU's.
"""

import sys

import halide as hl
import numpy as np

import lanewise

x, y, lane, thread, row = hl.vars("x y lane thread row")
PIXELS = np.random.default_rng(1).integers(0, 256, (16, 272), np.uint8)


def pixel(column, line):
    return hl.Buffer(PIXELS)[column, line]


def pointwise(value, lanes):
    def build(on_gpu):
        f = hl.Func()
        f[x, y] = value()
        if on_gpu:
            f.split(x, x, lane, lanes).vectorize(lane).gpu_tile(x, y, thread, row, 8, 2)
        return f

    return build


def staged(uses_lanes, reach):
    def build(on_gpu):
        stage, f = hl.Func(), hl.Func()
        stage[x, y] = hl.u16(x * 7 + y)
        f[x, y] = stage[x, y] * 2 + stage[x + reach, y]
        if on_gpu:
            f.gpu_tile(x, y, thread, row, 32, 2)
            stage.split(x, x, thread, 32, hl.TailStrategy.RoundUp)
            if uses_lanes:
                f.gpu_lanes(thread)
                stage.compute_at(f, row).gpu_lanes(thread).unroll(x)
            else:
                stage.compute_at(f, x).gpu_threads(thread, y)
        return f

    return build


def atomic_sums(kind):
    def build(on_gpu):
        r = hl.RDom([hl.Range(0, 256)])
        step, term = hl.RVar("step"), hl.RVar("term")
        f = hl.Func()
        f[x, y] = hl.cast(kind, 0)
        f[x, y] += hl.cast(kind, pixel(r.x + x % 2, y))
        if on_gpu:
            f.gpu_tile(x, y, thread, row, 8, 2)
            update = f.update().atomic().split(r.x, step, term, 64)
            update.reorder(step, term, x, y).gpu_threads(term).gpu_blocks(x, y)
        return f

    return build


CASES = {
    "aligned bytes": pointwise(lambda: pixel(x, y) / 3 + pixel(x + 16, y), 16),
    "unaligned bytes": pointwise(lambda: hl.absd(pixel(x + 1, y), pixel(x + 3, y)), 7),
    "longs": pointwise(lambda: (hl.i64(pixel(x, y)) << 40) / (x - 100), 4),
    "halves": pointwise(lambda: hl.f32(hl.cast(hl.Float(16), pixel(x, y) * hl.f32(9.25))), 4),
    "strict floats": pointwise(lambda: hl.strict_float(hl.f32(pixel(x, y)) * hl.f32(0.1) - x), 4),
    "a check that passes": pointwise(lambda: hl.require(pixel(x, y) + x < 999, x), 4),
    "threadgroup memory": staged(False, 5),
    "threadgroup memory of a run-time size": staged(False, hl.Param(hl.Int(32), "reach", 5)),
    "lanes": staged(True, 5),
    "atomic integers": atomic_sums(hl.Int(32)),
    "atomic shorts": atomic_sums(hl.UInt(16)),
    "atomic floats": atomic_sums(hl.Float(32)),
}


def verdict(build, target):
    expected = build(False).realize([256, 16], hl.get_host_target())
    try:
        actual = lanewise.enable(build(True), target).realize([256, 16], target)
        actual.copy_to_host()
    except hl.HalideError as error:
        return str(error)
    return "right" if np.array_equal(np.asarray(actual), np.asarray(expected)) else "WRONG"


def main():
    target = hl.Target(sys.argv[1] if len(sys.argv) > 1 else "host-metal")
    verdicts = []
    for name, build in CASES.items():
        print(f"{name}: ", end="", flush=True)  # Halide aborts on some of Metal's errors.
        verdicts.append(verdict(build, target))
        print(verdicts[-1])
    return 0 if set(verdicts) == {"right"} else 1


if __name__ == "__main__":
    sys.exit(main())
