"""Runs programs on a recent Mesa that `make platforms` has unpacked, for GPUs that aren't here."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

# Sets of table::FloatControl.
NO_FLOAT_CONTROLS = 0
DEFAULT_FLOAT_CONTROLS = 3


@dataclass(frozen=True)
class Driver:
    """One of Mesa's Vulkan drivers.

    A shim stands in for a GPU's kernel driver. Mesa then compiles for that GPU, and runs nothing.
    """

    icd: str
    architecture: str = "amd64"
    shim: str = ""
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def root(self) -> Path:
        return Path(os.environ["DRIVERS"], self.architecture)

    def launcher(self) -> list[str]:
        """What goes before a command, so that it runs with that release's own C library."""
        [libraries] = self.root.glob("usr/lib/*-linux-gnu*")
        [loader] = libraries.glob("ld-linux*.so.?")
        is_native = self.architecture == "amd64"
        emulator = [] if is_native else ["qemu-aarch64-static", "-cpu", "cortex-a72"]
        shim = libraries / f"lib{self.shim}_noop_drm_shim.so"
        preload = ["--preload", str(shim)] if self.shim else []
        return [*emulator, str(loader), "--library-path", str(libraries), *preload]

    def environment(self) -> dict[str, str]:
        return self.variables | {
            "VK_DRIVER_FILES": str(self.root / f"usr/share/vulkan/icd.d/{self.icd}_icd.json"),
            "VK_LAYER_PATH": str(self.root / "usr/share/vulkan/explicit_layer.d"),
            "VK_LOADER_LAYERS_DISABLE": "~implicit~",
            "DRIRC_CONFIGDIR": str(self.root / "usr/share/drirc.d"),
            "MESA_SHADER_CACHE_DISABLE": "true",
        }


LAVAPIPE = Driver("lvp")
GPUS = {
    "Adreno 618": Driver("freedreno", shim="freedreno", variables={"FD_GPU_ID": "618"}),
    "Adreno 750": Driver("freedreno", shim="freedreno", variables={"FD_GPU_ID": "750"}),
    "Apple M1": Driver("asahi", shim="asahi"),
    "AMD Navi 31": Driver("radeon", shim="amdgpu", variables={"AMDGPU_GPU_ID": "navi31"}),
    "Mali-G610": Driver(
        "panfrost",
        "arm64",
        "panfrost",
        {"PAN_GPU_ID": "a867", "PAN_I_WANT_A_BROKEN_VULKAN_DRIVER": "1"},
    ),
}


@dataclass(frozen=True)
class Statistics:
    instructions: int
    registers: int
    spills: int
    cycles: float | None
    """Only Mali's compiler estimates these."""


def _statistics(fields: Sequence[str]) -> Statistics:
    values = {name: float(value) for name, value in (field.split("=") for field in fields)}

    def total(*names: str) -> int:
        """Each driver has its own names."""
        found = [values[name] for name in names if name in values]
        if not found:
            raise KeyError(f"The driver reports none of {names}, but {list(values)}.")
        return int(sum(found))

    return Statistics(
        total("Instructions", "Instruction Count"),
        total("Registers used", "GPRs", "VGPRs"),
        total("Spills", "Spilled VGPRs", "STP Count"),
        values.get("Cycles"),
    )


def _ask(driver: Driver, tag: str, arguments: Sequence[object]) -> list[list[str]]:
    tool = Path(os.environ["BUILD_DIR"], "bench", f"shader_statistics_{driver.architecture}")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("VK_")}
    result = subprocess.run(
        [*driver.launcher(), str(tool), *map(str, arguments)],
        env=inherited | driver.environment(),
        capture_output=True,
        text=True,
        timeout=3000,
    )
    if result.returncode != 0:
        raise RuntimeError(f"{driver.icd} failed:\n{result.stdout[-300:]}\n{result.stderr[-2000:]}")
    lines = [line.split("\t") for line in result.stdout.splitlines()]
    return [fields[1:] for fields in lines if fields[0] == tag]


def features_of(driver: Driver) -> set[str]:
    """By the names that `lanewise.inspect` uses."""
    return set(_ask(driver, "features", [1, NO_FLOAT_CONTROLS])[0])


def compile_modules(
    driver: Driver,
    modules: Sequence[Path],
    float_controls: int = DEFAULT_FLOAT_CONTROLS,
    robust: bool = True,
) -> list[Statistics]:
    # On its shim, AMD's driver crashes after some five hundred pipelines, whichever they are.
    batches = [modules[first : first + 100] for first in range(0, len(modules), 100)]
    return [
        _statistics(fields[1:])
        for batch in batches
        for fields in _ask(driver, "module", [int(robust), float_controls, *batch])
    ]
