"""Other systems and other drivers, as far as one Linux machine can stand in for them."""

import os
import re
import subprocess
import sys
from pathlib import Path

from mesa import Driver

VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation:VK_LAYER_LANEWISE_test",
    "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
    "VK_LOADER_DEBUG": "layer",
}


def run(*command: object, **variables: object) -> str:
    """Runs with none of the tests' Vulkan variables but those given."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("VK_")}
    result = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment | {name: str(value) for name, value in variables.items()},
        timeout=900,
    )
    assert result.returncode == 0, result.stdout
    assert not re.search("Validation (Error|Warning|Performance)", result.stdout), result.stdout
    return result.stdout


def run_on_mesa(driver: Driver, *command: object, **variables: object) -> str:
    environment = driver.environment()
    environment["VK_LAYER_PATH"] += f":{os.environ['TEST_LAYER']}"
    return run(*driver.launcher(), *command, **environment, **variables)


def zig_toolchain(folder: Path) -> Path:
    """Writes a toolchain for macOS. CMake wants each tool as one program."""
    for tool, arguments in {"c++": "-target aarch64-macos", "ar": "", "ranlib": ""}.items():
        script = f'#!/bin/sh\nexec "{sys.executable}" -m ziglang {tool} {arguments} "$@"\n'
        (folder / tool).write_text(script)
        (folder / tool).chmod(0o755)
    (folder / "macos.cmake").write_text(f"""
        set(CMAKE_SYSTEM_NAME Darwin)
        set(CMAKE_SYSTEM_PROCESSOR arm64)
        set(CMAKE_CXX_COMPILER "{folder}/c++")
        set(CMAKE_AR "{folder}/ar" CACHE FILEPATH "")
        set(CMAKE_RANLIB "{folder}/ranlib" CACHE FILEPATH "")
        set(CMAKE_INSTALL_NAME_TOOL true)
    """)
    return folder / "macos.cmake"
