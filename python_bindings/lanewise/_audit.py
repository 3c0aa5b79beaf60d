"""Finds and repairs hazards in any Vulkan compute shader. docs/audit.md describes them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from . import _native

_Module = bytes | bytearray | memoryview | str | os.PathLike[str]
_Value = bool | int | float


@dataclass(frozen=True)
class FindingStep:
    """An instruction that takes part in a finding.

    `file` is empty and `line` is zero without debug information. `offset` is in bytes.
    """

    role: str
    description: str
    function: str
    file: str
    line: int
    offset: int


@dataclass(frozen=True)
class Finding:
    """A hazard. `str` gives the lines that `lanewise audit` prints for it."""

    kind: str
    is_note: bool
    entry_point: str
    steps: list[FindingStep]
    missing_spec: dict[int, str]
    fix: str
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class AuditReport:
    findings: list[Finding]
    remarks: list[str]


@dataclass(frozen=True)
class Unrepaired:
    """A finding that is still in the output, and why."""

    finding: Finding
    reason: str


@dataclass(frozen=True)
class RepairReport:
    """`spirv` is the input itself if nothing was repaired. Offsets are those of the input."""

    spirv: bytes = field(repr=False)
    repaired: list[Finding]
    left: list[Unrepaired]
    remarks: list[str]


def audit(
    module: _Module,
    *,
    local_size: tuple[int, int, int] | None = None,
    spec: Mapping[int, _Value] | None = None,
    spec_by_name: Mapping[str, _Value] | None = None,
) -> AuditReport:
    """Audits each compute entry point of a SPIR-V binary, given as its bytes or its path.

    `local_size` replaces the module's own. `spec` gives specialization constants by their id, and
    `spec_by_name` by their name. Raises AuditError, which names the cause, if the module or these
    values can't be audited.
    """
    options = _options(local_size, spec, spec_by_name)
    findings, remarks = _native.audit(*_source(module), options)
    return AuditReport([_finding(finding) for finding in findings], remarks)


def repair(
    module: _Module,
    *,
    local_size: tuple[int, int, int] | None = None,
    spec: Mapping[int, _Value] | None = None,
    spec_by_name: Mapping[str, _Value] | None = None,
) -> RepairReport:
    """Repairs what `audit` finds with the same arguments, as far as that is sure to be safe.

    The result has been validated and audited. It writes no file.
    """
    options = _options(local_size, spec, spec_by_name)
    spirv, repaired, left, remarks = _native.repair(*_source(module), options)
    return RepairReport(
        spirv,
        [_finding(finding) for finding in repaired],
        [Unrepaired(_finding(finding), reason) for finding, reason in left],
        remarks,
    )


def _source(module: _Module) -> tuple[bytes, bool]:
    if isinstance(module, (str, os.PathLike)):
        return os.fsencode(module), True
    return bytes(memoryview(module)), False


def _options(
    local_size: tuple[int, int, int] | None,
    spec: Mapping[int, _Value] | None,
    spec_by_name: Mapping[str, _Value] | None,
) -> "_native._AuditOptions":
    if local_size is not None and (len(local_size) != 3 or not all(map(_is_word, local_size))):
        raise _native.AuditError(f"local_size has to be three positive integers, not {local_size}")
    for key, value in (spec or {}).items():
        if not _is_word(key) or not isinstance(value, (int, float)):
            raise _native.AuditError(
                f"spec maps ids to numbers or bools, not {key!r} to {value!r}. "
                "Names go in spec_by_name"
            )
    for name, value in (spec_by_name or {}).items():
        if not isinstance(name, str) or not isinstance(value, (int, float)):
            raise _native.AuditError(
                f"spec_by_name maps names to numbers or bools, not {name!r} to {value!r}"
            )
    return local_size, dict(spec or {}), dict(spec_by_name or {})


def _finding(fields: "_native._Finding") -> Finding:
    kind, is_note, entry, steps, missing, fix, text = fields
    return Finding(kind, is_note, entry, [FindingStep(*s) for s in steps], missing, fix, text)


def _is_word(value: object) -> bool:
    return isinstance(value, int) and 0 <= value < 2**32
