"""Runs an unchanged Python generator through Lanewise.

python -m lanewise.generate blur_generator.py -g blur -o out target=host-vulkan
"""

import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

import halide as hl

from . import _native


class _Generator:
    """A generator as `hl.main` sees it: the same, but its context leads to Lanewise."""

    def __init__(self, inner: hl.Generator) -> None:
        self._inner = inner
        self._options: dict[str, str] = {}

    def __getattr__(self, name: str) -> object:
        return getattr(self._inner, name)

    def _set_generatorparam_value(self, name: str, value: object) -> None:
        if name.startswith(_native.option_prefix):
            self._options[name.removeprefix(_native.option_prefix)] = str(value)
        else:
            self._inner._set_generatorparam_value(name, value)

    def context(self) -> hl.GeneratorContext:
        own = self._inner.autoscheduler()
        name, extra = _native.generator_hook(own.name, own.extra, self._options)
        return hl.GeneratorContext(self._inner.target(), hl.AutoschedulerParams(name, extra))


def run(script: str, arguments: Sequence[str]) -> None:
    """Runs `script` as the main program, with Lanewise in every generator that `hl.main` builds."""
    create = hl._create_python_generator

    def create_with_lanewise(name: str, context: hl.GeneratorContext) -> _Generator | None:
        inner = create(name, context)
        return None if inner is None else _Generator(inner)

    hl._create_python_generator = create_with_lanewise
    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
        sys.exit("usage: python -m lanewise.generate GENERATOR.py [the generator's arguments]")
    run(sys.argv[1], sys.argv[2:])
