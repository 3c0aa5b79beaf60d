"""A widened kernel has to fit in the registers of a phone's GPU."""

import halide as hl
import pytest
from instructions import TARGET
from mesa import GPUS, compile_modules, features_of

import lanewise

x, y, thread_x, thread_y = hl.vars("x y thread_x thread_y")


def clamped(element):
    return hl.BoundaryConditions.repeat_edge(hl.ImageParam(element, 2))


def tiled(value):
    f = hl.Func()
    f[x, y] = value
    return f.gpu_tile(x, y, thread_x, thread_y, 16, 8)


def window(element, total):
    r = hl.RDom([(-2, 5), (-2, 5)])
    return tiled(hl.cast(element, hl.sum(hl.cast(total, clamped(element)[x + r.x, y + r.y])) / 25))


def sobel():
    image = clamped(hl.UInt(8))
    taps = [(-1, 1), (0, 2), (1, 1)]
    across = sum(w * (hl.i16(image[x + 1, y + i]) - image[x - 1, y + i]) for i, w in taps)
    down = sum(w * (hl.i16(image[x + i, y + 1]) - image[x + i, y - 1]) for i, w in taps)
    return tiled(hl.u8_sat(hl.abs(across) + hl.abs(down)))


def halve():
    image = hl.ImageParam(hl.UInt(8), 2)
    total = sum(hl.u16(image[2 * x + i, 2 * y + j]) for i in range(2) for j in range(2))
    return tiled(hl.u8(total // 4))


def gamma():
    return tiled(hl.u8(hl.pow(hl.ImageParam(hl.UInt(8), 2)[x, y] / 255.0, hl.f32(0.45)) * 255))


def private_column():
    column = hl.Func()
    column[x, y] = hl.ImageParam(hl.Float(32), 2)[x, y] * 3
    f = tiled(sum(column[x, y + i] * column[x, y + 7 - i] for i in range(8)))
    column.compute_at(f, thread_x).unroll(y)
    return f


@pytest.fixture(scope="module")
def variants():
    windows = [window(hl.UInt(8), hl.UInt(16)), window(hl.Float(32), hl.Float(32))]
    funcs = [*windows, sobel(), halve(), gamma(), private_column()]
    kernels = [lanewise.inspect(f, TARGET)[0] for f in funcs]
    assert [kernel.widened_by > 1 for kernel in kernels] == [True] * len(funcs)
    return [variant for kernel in kernels for variant in kernel.variants]


@pytest.mark.parametrize("gpu", ["Adreno 750", "Apple M1", "Mali-G610"])
def test_widened_kernels_do_not_spill(variants, gpu, tmp_path):
    features = features_of(GPUS[gpu])
    modules = []
    for index, variant in enumerate(variants):
        if features.issuperset(variant.features):
            modules.append(tmp_path / f"{index}.spv")
            modules[-1].write_bytes(variant.spirv)
    statistics = compile_modules(GPUS[gpu], modules)
    assert [one.spills for one in statistics] == [0] * len(modules), statistics
