"""Any vector width in Halide's GPU kernels, with the CPU's results."""

from . import _halide_version  # noqa: F401

# The check above has to come before libHalide is loaded, and libHalide before the extension.
# isort: split

from collections.abc import Callable

import halide as hl

from . import _native
from ._audit import AuditReport, Finding, FindingStep, audit
from ._native import AuditError, Device, copy_to_device, device_target, devices, selected_device
from .kernels import CompiledKernel, KernelExit, KernelVariant, LaneGroups, MemoryAccess

__all__ = [
    "AuditError",
    "AuditReport",
    "CompiledKernel",
    "Device",
    "Finding",
    "FindingStep",
    "KernelExit",
    "KernelVariant",
    "LaneGroups",
    "MemoryAccess",
    "audit",
    "copy_to_device",
    "device_target",
    "devices",
    "enable",
    "inspect",
    "selected_device",
]


def enable(
    pipeline: hl.Func | hl.Pipeline,
    target: hl.Target,
    *,
    host_lane_limit: int = 0,
    on_kernel: Callable[[CompiledKernel], object] | None = None,
) -> hl.Pipeline:
    """Makes `pipeline` compile through Lanewise, and returns it as an `hl.Pipeline`.

    Realize or compile either of the two, for this same `target`.

    If `host_lane_limit` is not zero, vectors in the host's loops are split into groups of at most
    that many lanes, which tests the legalizer without a GPU. `on_kernel` is called for each kernel
    that Lanewise compiles.
    """
    result = _checked_pipeline("enable", pipeline, target)
    options = _options(host_lane_limit, on_kernel)
    if isinstance(pipeline, hl.Func):
        _native.enable(pipeline, target, options)  # A Func has a private Pipeline of its own.
    _native.enable(result, target, options)
    return result


def inspect(
    pipeline: hl.Func | hl.Pipeline, target: hl.Target, *, host_lane_limit: int = 0
) -> list[CompiledKernel]:
    """Returns what Lanewise makes of each kernel of `pipeline`.

    It needs no device, and `pipeline` stays as it is, enabled or not.
    """
    checked = _checked_pipeline("inspect", pipeline, target)
    return _native.inspect(checked, target, _options(host_lane_limit))


def _checked_pipeline(
    caller: str, pipeline: hl.Func | hl.Pipeline, target: hl.Target
) -> hl.Pipeline:
    if not isinstance(pipeline, (hl.Func, hl.Pipeline)):
        kind = type(pipeline).__name__
        raise TypeError(f"{caller}() takes an hl.Func or hl.Pipeline, not {kind}")
    if not isinstance(target, hl.Target):
        raise TypeError(f"{caller}() takes an hl.Target, not {type(target).__name__}")
    if isinstance(pipeline, hl.Pipeline):
        return pipeline
    if not pipeline.defined():
        raise hl.HalideError(f'Lanewise: define the Func "{pipeline.name()}" before {caller}().')
    return hl.Pipeline(pipeline)


def _options(
    host_lane_limit: int, on_kernel: Callable[[CompiledKernel], object] | None = None
) -> _native.Options:
    options = _native.Options()
    options.host_lane_limit = host_lane_limit
    if on_kernel is not None:
        options.call_on_kernel(on_kernel)
    return options
