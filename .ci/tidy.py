"""Runs clang-tidy on the units of a build that hold the project's own code.

A unit is an entry of compile_commands.json: one source file, or a unity file that includes several.
"""

import argparse
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Clang can't read GCC's precompiled headers.
PRECOMPILED_HEADER = re.compile(r' -Winvalid-pch -include ("[^"]+"|\S+)')


def tracked(pattern: str) -> set[Path]:
    names = subprocess.check_output(["git", "ls-files", pattern], cwd=ROOT, text=True)
    return {ROOT / name for name in names.splitlines()}


def sources_of(unit: Path) -> set[Path]:
    if unit.parent.name != "Unity":
        return {unit.resolve()}
    return {Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())}


def write_database(build: Path, database: Path) -> dict[str, set[Path]]:
    """Writes one command for each of the project's units. Returns the sources of each."""
    own = tracked("*.cpp")
    commands, units = {}, {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if sources := sources_of(Path(entry["file"])) & own:
            entry["command"] = PRECOMPILED_HEADER.sub("", entry["command"])
            commands[entry["file"]] = entry
            units[entry["file"]] = sources
    if uncovered := own.difference(*units.values()):
        names = "".join(f"\n  {source.relative_to(ROOT)}" for source in sorted(uncovered))
        sys.exit(f"No target compiles these, so they can't be linted. Add them to one:{names}")
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(commands.values())))
    return units


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("only", type=Path, nargs="*", help="lint only these files and folders")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    database = arguments.build / "lint"
    units = write_database(arguments.build, database)
    wanted = [path.resolve() for path in arguments.only] or [ROOT]
    chosen = [
        unit
        for unit, sources in units.items()
        if any(source.is_relative_to(path) for source in sources for path in wanted)
    ]
    if not chosen:
        parser.error("no unit holds a source from those paths")

    # To clang-tidy, the files of a unity unit are headers. Generated ones are not ours to mend.
    folders = {path.relative_to(ROOT).parts[0] for path in tracked("*.cpp") | tracked("*.h")}
    own_files = f"^{re.escape(str(ROOT))}/({'|'.join(sorted(folders))})/"
    tidy = ["clang-tidy", f"-p={database}", f"--config-file={ROOT / '.clang-tidy'}", "--quiet"]
    tidy += [f"--header-filter={own_files}", "--extra-arg=-fno-caret-diagnostics"]

    def passes(unit: str) -> bool:
        result = subprocess.run([*tidy, unit], stdout=subprocess.PIPE, text=True)
        print(result.stdout, end="", flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(arguments.jobs) as pool:
        failures = list(pool.map(passes, chosen)).count(False)
    if failures:
        sys.exit(f"clang-tidy found problems in {failures} of {len(chosen)} units.")


if __name__ == "__main__":
    main()
