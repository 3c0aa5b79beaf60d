"""Runs every example in the manual as a reader would, and follows every link."""

import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from examples import FENCE, Example, examples_of, first_missing_line

SOURCE = Path(__file__).parents[2]
BUILD = Path(os.environ["BUILD_DIR"])
HALIDE = Path(metadata.distribution("halide").locate_file("halide"))
PAGES = sorted((SOURCE / "docs").glob("*.md"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


class Reader:
    """Someone who works through one page, in a folder that looks like the checkout."""

    def __init__(self, folder: Path, prefix: Path) -> None:
        for name in ["apps", "docs", "test"]:
            (folder / name).symlink_to(SOURCE / name)
        (folder / "build").mkdir()
        (folder / "build" / "release").symlink_to(BUILD)
        self.folder = folder
        self.prefix = prefix
        self.python = ""
        self.environment = os.environ | {
            "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PREFIX": str(prefix),
            "LANEWISE": str(SOURCE),
        }

    def shell(self, script: str) -> str:
        """Variables last from one call to the next."""
        result = subprocess.run(
            ["bash", "-aeuo", "pipefail", "-c", f"{script}\nenv -0 >.environment"],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert result.returncode == 0, f"{script}\n{result.stdout}"
        assert not re.search("Validation [A-Z]", result.stdout), result.stdout
        variables = (self.folder / ".environment").read_text().split("\0")[:-1]
        self.environment = dict(variable.split("=", 1) for variable in variables)
        return result.stdout

    def run_python(self, code: str) -> str:
        start = f"\nprint({'start of the example'!r}, flush=True)\n"
        (self.folder / "example.py").write_text(self.python + start + code)
        self.python += code
        return self.shell("python -u example.py").split("start of the example\n")[1]

    def run_cpp(self, code: str) -> str:
        includes, body = code.split("\n\n", 1)
        program = f"{includes}\n#include <iostream>\nint main() {{\n{body}}}\n"
        (self.folder / "example.cpp").write_text(program)
        ours, halides = next(self.prefix.glob("lib*")), next(HALIDE.glob("lib*"))
        return self.shell(
            f"g++ -std=c++17 example.cpp -o example -I{self.prefix}/include -I{HALIDE}/include "
            f"-L{ours} -L{halides} -llanewise -lHalide -Wl,-rpath,{ours}:{halides}\n./example"
        )

    def follow(self, example: Example) -> None:
        if example.file_name:
            (self.folder / example.file_name).write_text(example.code)
            return
        run = {"sh": self.shell, "python": self.run_python, "cpp": self.run_cpp}[example.language]
        output = run(example.code)
        missing = first_missing_line(example.expected or "", output)
        assert missing is None, f"{example.code}\ndid not print {missing!r}, but:\n{output}"


def runnable_examples(page: Path) -> list[Example]:
    """A block with no language is an illustration, such as a sketch of IR."""
    return [example for example in examples_of(page) if example.language]


@pytest.mark.parametrize("page", filter(runnable_examples, PAGES), ids=lambda page: page.stem)
def test_examples_print_what_the_page_says(page, prefix, tmp_path):
    reader = Reader(tmp_path, prefix)
    examples = runnable_examples(page)

    for example in examples:
        reader.follow(example)

    assert any(example.expected for example in examples)


def test_a_wrong_or_misplaced_line_is_noticed():
    assert first_missing_line("a ... c\n0.5 ms  d", "x\na b c\n12.25 ms d") is None
    assert first_missing_line("250", "2500") == "250"
    assert first_missing_line("b\na", "a\nb") == "a"


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [SOURCE / "README.md", *PAGES], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
