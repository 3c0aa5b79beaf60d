"""Typical kernels of eight lanes. twins/NAME.comp is the same kernel in GLSL."""

from collections.abc import Callable

import halide as hl

LANES = 8
x, y, lane, row, thread_x, thread_y = (hl.Var() for _ in range(6))


def _in_blocks(f: hl.Func) -> hl.Func:
    return f.gpu_tile(x, y, thread_x, thread_y, 8, 8, hl.TailStrategy.RoundUp)


def _pointwise(value: hl.Expr) -> hl.Func:
    f = hl.Func()
    f[x, y] = value
    return _in_blocks(f.split(x, x, lane, LANES, hl.TailStrategy.RoundUp).vectorize(lane))


def blur() -> hl.Func:
    image = hl.ImageParam(hl.UInt(8), 2)
    total = hl.u16(8)
    for dy, row_weight in enumerate([1, 2, 1]):
        for dx, weight in enumerate([1, 2, 1]):
            total += hl.u16(image[x + dx, y + dy]) * (weight * row_weight)
    return _pointwise(hl.u8(total >> 4))


def uint16() -> hl.Func:
    a, b = (hl.ImageParam(hl.UInt(16), 2)[x, y] for _ in range(2))
    return _pointwise(hl.min((a * 3 + b) >> 2, a * b + 7) + (hl.max(a, b) >> 1))


def float16() -> hl.Func:
    a, b = (hl.ImageParam(hl.Float(16), 2)[x, y] for _ in range(2))
    scale, bias, zero = (hl.cast(hl.Float(16), value) for value in (0.75, 0.5, 0))
    return _pointwise(hl.max(((a * scale + b) * a + bias) * b + a, zero))


def sin_exp() -> hl.Func:
    value = hl.ImageParam(hl.Float(32), 2)[x, y]
    return _pointwise(hl.sin(value) + hl.exp(value))


def _product(element: hl.Type) -> hl.Func:
    """Each thread has four rows of one vector."""
    a, b = hl.ImageParam(element, 2), hl.ImageParam(element, 2)
    k = hl.RDom([(0, a.width())]).x
    sums, f = hl.Func(), hl.Func()
    sums[x, y] = hl.cast(element, 0)
    sums[x, y] += a[k, y] * b[x, k]
    f[x, y] = sums[x, y]
    _in_blocks(
        f.tile(x, y, lane, row, LANES, 4, hl.TailStrategy.RoundUp).vectorize(lane).unroll(row)
    )
    sums.compute_at(f, thread_x).vectorize(x).unroll(y)
    sums.update().reorder(x, y, k).vectorize(x).unroll(y)
    return f


def int8_dot() -> hl.Func:
    a, b = hl.ImageParam(hl.Int(8), 2), hl.ImageParam(hl.Int(8), 2)
    k = hl.RDom([(0, a.width() // LANES * LANES)]).x
    sums, f = hl.Func(), hl.Func()
    sums[x, y] += hl.i32(a[k, y]) * hl.i32(b[k, x])
    f[x, y] = sums[x, y]
    sums.compute_at(_in_blocks(f), thread_x).update().atomic().vectorize(k, LANES)
    return f


KERNELS: dict[str, Callable[[], hl.Func]] = {
    "blur": blur,
    "uint16": uint16,
    "float16": float16,
    "sin_exp": sin_exp,
    "float32_product": lambda: _product(hl.Float(32)),
    "float16_product": lambda: _product(hl.Float(16)),
    "int8_dot": int8_dot,
}
