"""Wrote kernel_table.bin with Lanewise 0.1. A later release would write another format.

Both kernels work on 64 int32s, in two blocks of eight threads with four lanes each.
"""

from pathlib import Path

import halide as hl

import lanewise

x, lane, thread = hl.vars("x lane thread")
source = hl.ImageParam(hl.Int(32), 1, "source")
factor = hl.Param(hl.Int(32), "factor")
terms = [hl.Param(hl.Int(32), f"term{i}") for i in range(40)]

# The first has variants. The second has a check, and more arguments than fit into push constants.
scaled, summed = hl.funcs("scaled summed")
scaled[x] = source[x] * factor
total = hl.require(scaled[x] >= 0, scaled[x])
for term in terms:
    total = (total ^ 1) + term
summed[x] = total

source.dim(0).set_bounds(0, 64)
summed.output_buffer().dim(0).set_bounds(0, 64)
for func in (scaled.compute_root(), summed):
    func.bound(x, 0, 64).split(x, x, lane, 4).vectorize(lane).gpu_tile(x, thread, 8)

target = hl.Target("x86-64-linux-vulkan-no_runtime")
module = lanewise.enable(summed, target).compile_to_module([source, factor, *terms], "sum", target)
[table] = module.buffers()
Path(__file__).with_name("kernel_table.bin").write_bytes(bytes(memoryview(table)))
