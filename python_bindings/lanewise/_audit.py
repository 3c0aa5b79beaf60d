"""Finds hazards in any Vulkan compute shader. docs/audit.md describes them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from . import _native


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


def audit(
    module: bytes | bytearray | memoryview | str | os.PathLike[str],
    *,
    local_size: tuple[int, int, int] | None = None,
    spec: Mapping[int, bool | int | float] | None = None,
) -> AuditReport:
    """Audits each compute entry point of a SPIR-V binary, given as its bytes or its path.

    `local_size` replaces the module's own. `spec` gives specialization constants by their id.
    Raises AuditError, which names the cause, if the module or these values can't be audited.
    """
    if local_size is not None and (len(local_size) != 3 or not all(map(_is_word, local_size))):
        raise _native.AuditError(f"local_size has to be three positive integers, not {local_size}")
    constants = dict(spec or {})
    for key, value in constants.items():
        if not _is_word(key) or not isinstance(value, (int, float)):
            raise _native.AuditError(f"spec maps ids to numbers or bools, not {key!r} to {value!r}")

    if isinstance(module, (str, os.PathLike)):
        findings, remarks = _native.audit(os.fsencode(module), True, local_size, constants)
    else:
        findings, remarks = _native.audit(bytes(memoryview(module)), False, local_size, constants)
    return AuditReport(
        [
            Finding(kind, is_note, entry, [FindingStep(*s) for s in steps], missing, fix, text)
            for kind, is_note, entry, steps, missing, fix, text in findings
        ],
        remarks,
    )


def _is_word(value: object) -> bool:
    return isinstance(value, int) and 0 <= value < 2**32
