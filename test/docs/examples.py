"""Reads the examples of a page of the manual. docs/testing.md gives the conventions."""

import re
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) (\w+\.\w+)\n")


@dataclass
class Example:
    language: str
    code: str
    expected: str | None

    @property
    def file_name(self) -> str | None:
        match = FILE_NAME.match(self.code)
        return match and match[1]


def examples_of(page: Path) -> list[Example]:
    return [Example(*match.groups()) for match in FENCE.finditer(page.read_text())]


def first_missing_line(expected: str, output: str) -> str | None:
    """Spaces don't count, and neither do times, which depend on the machine."""

    def plain(line: str) -> str:
        return "".join(re.sub(r"[\d.]*\d ms", "ms", line).split())

    lines = map(plain, output.splitlines())
    for wanted in expected.splitlines():
        pattern = ".*".join(map(re.escape, plain(wanted).split("...")))
        if pattern not in ("", ".*") and not any(re.fullmatch(pattern, line) for line in lines):
            return wanted
    return None
