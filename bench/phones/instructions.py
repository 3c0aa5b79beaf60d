"""Prints what phones' compilers make of Lanewise's kernels, beside their twins in GLSL."""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import halide as hl
from kernels import KERNELS
from mesa import (
    DEFAULT_FLOAT_CONTROLS,
    GPUS,
    NO_FLOAT_CONTROLS,
    Driver,
    Statistics,
    compile_modules,
    features_of,
)

import lanewise

TARGET = hl.Target("arm-64-android-vulkan-vk_v13-vk_int8-vk_int16-vk_float16")


@dataclass(frozen=True)
class Comparison:
    exact: Statistics
    fast: Statistics
    twin: Statistics


def _variant_for(name: str, features: set[str], is_aligned: bool, fast_math: bool) -> bytes:
    """The one that the runtime would choose."""
    [kernel] = lanewise.inspect(KERNELS[name](), TARGET, fast_math=fast_math)
    return next(
        variant.spirv
        for variant in kernel.variants
        if features.issuperset(variant.features) and (is_aligned or not variant.preconditions)
    )


def compare(driver: Driver, is_aligned: bool = True, robust: bool = True) -> dict[str, Comparison]:
    features = features_of(driver)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.spv") for name in KERNELS]

        def ours(fast_math: bool) -> list[Statistics]:
            for name, path in zip(KERNELS, paths, strict=True):
                path.write_bytes(_variant_for(name, features, is_aligned, fast_math))
            controls = NO_FLOAT_CONTROLS if fast_math else DEFAULT_FLOAT_CONTROLS
            return compile_modules(driver, paths, controls, robust)

        exact, fast = ours(False), ours(True)
        for name, path in zip(KERNELS, paths, strict=True):
            source = Path(__file__).parent / "twins" / f"{name}.comp"
            command = ["glslangValidator", "--quiet", "--target-env", "vulkan1.1"]
            subprocess.run([*command, str(source), "-o", str(path)], check=True)
        twins = compile_modules(driver, paths, NO_FLOAT_CONTROLS, robust)
    return dict(zip(KERNELS, map(Comparison, exact, fast, twins), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unaligned", action="store_true", help="take the variants for crops")
    parser.add_argument("--no-robust", action="store_true", help="turn robustBufferAccess off")
    flags = parser.parse_args()

    print("Each cell is: Lanewise / with fast_math / GLSL\n")
    print("| GPU | Kernel | Instructions | Registers | Spills | Cycles |")
    print("|---|---|---|---|---|---|")
    # The twins use 8- and 16-bit storage, which Adreno 618 lacks.
    for gpu in (name for name in GPUS if name != "Adreno 618"):
        for name, row in compare(GPUS[gpu], not flags.unaligned, not flags.no_robust).items():
            forms = [row.exact, row.fast, row.twin]
            cells = [
                " / ".join(f"{getattr(form, column):g}" for form in forms)
                for column in ["instructions", "registers", "spills", "cycles"]
                if getattr(row.twin, column) is not None
            ]
            print(f"| {gpu} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
