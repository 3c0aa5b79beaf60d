"""Any vector width in Halide's GPU kernels, with the CPU's results."""

from . import _halide_version  # noqa: F401

# The check above has to come before libHalide is loaded, and libHalide before the extension.
# isort: split

from collections.abc import Callable, Sequence

import halide as hl

from . import _native
from ._audit import AuditReport, Finding, FindingStep, RepairReport, Unrepaired, audit, repair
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
    "RepairReport",
    "Unrepaired",
    "audit",
    "copy_to_device",
    "device_target",
    "devices",
    "enable",
    "inspect",
    "repair",
    "selected_device",
]

_OptionValue = int | str | Sequence[str]


def enable(
    pipeline: hl.Func | hl.Pipeline,
    target: hl.Target,
    *,
    on_kernel: Callable[[CompiledKernel], object] | None = None,
    **options: _OptionValue,
) -> hl.Pipeline:
    """Makes `pipeline` compile through Lanewise, and returns it as an `hl.Pipeline`.

    Realize or compile either of the two, for this same `target`.

    `on_kernel` is called for each kernel that Lanewise compiles. The other keywords are the members
    of the C++ `lanewise::Options`. An unknown one is an error that lists them.
    """
    result = _checked_pipeline("enable", pipeline, target)
    native = _options(options)
    if on_kernel is not None:
        native.call_on_kernel(on_kernel)
    if isinstance(pipeline, hl.Func):
        _native.enable(pipeline, target, native)  # A Func has a private Pipeline of its own.
    _native.enable(result, target, native)
    return result


def inspect(
    pipeline: hl.Func | hl.Pipeline, target: hl.Target, **options: _OptionValue
) -> list[CompiledKernel]:
    """Returns what Lanewise makes of each kernel of `pipeline`.

    It needs no device, and `pipeline` stays as it is, enabled or not.
    """
    checked = _checked_pipeline("inspect", pipeline, target)
    return _native.inspect(checked, target, _options(options))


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


def _options(values: dict[str, _OptionValue]) -> _native.Options:
    options = _native.Options()
    for name, value in values.items():
        text = ",".join(value) if isinstance(value, (list, tuple)) else str(value)
        try:
            options.set(name, text)
        except hl.HalideError as error:
            raise TypeError(str(error).removeprefix("Error: ").strip()) from None
    return options
