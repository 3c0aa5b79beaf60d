"""Any vector width in Halide's GPU kernels, with the CPU's results."""

from . import _halide_version  # noqa: F401

# The check above has to come before libHalide is loaded, and libHalide before the extension.
# isort: split

import halide as hl

from . import _native
from ._native import Device, device_target, devices, selected_device

__all__ = ["Device", "device_target", "devices", "enable", "selected_device"]


def enable(
    pipeline: hl.Func | hl.Pipeline, target: hl.Target, *, host_lane_limit: int = 0
) -> hl.Pipeline:
    """Makes `pipeline` compile through Lanewise, and returns it as an `hl.Pipeline`.

    Realize or compile either of the two, for this same `target`.

    If `host_lane_limit` is not zero, vectors in the host's loops are split into groups of at most
    that many lanes, which tests the legalizer without a GPU.
    """
    if not isinstance(pipeline, (hl.Func, hl.Pipeline)):
        raise TypeError(f"enable() takes an hl.Func or hl.Pipeline, not {type(pipeline).__name__}")
    if not isinstance(target, hl.Target):
        raise TypeError(f"enable() takes an hl.Target, not {type(target).__name__}")

    options = _native.Options()
    options.host_lane_limit = host_lane_limit
    if isinstance(pipeline, hl.Func):
        if not pipeline.defined():
            raise hl.HalideError(f'Lanewise: define the Func "{pipeline.name()}" before enable().')
        _native.enable(pipeline, target, options)  # A Func has a private Pipeline of its own.
        pipeline = hl.Pipeline(pipeline)
    _native.enable(pipeline, target, options)
    return pipeline
