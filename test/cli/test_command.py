import os
import subprocess

import pytest


def run(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    command = [os.environ["LANEWISE"], *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def test_devices_lists_each_with_a_target() -> None:
    result = run("devices")
    name, target, selected = result.stdout.splitlines()

    assert (result.returncode, result.stderr) == (0, "")
    assert name.startswith("0: llvmpipe")
    assert target.strip().startswith("host-vulkan-vk_int8-vk_int16-vk_int64")
    assert "llvmpipe" in selected


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"LANEWISE_DEVICE": "abacus"}, "matches no device"),
        ({"VK_DRIVER_FILES": os.devnull}, "found no Vulkan device"),
    ],
)
def test_devices_says_why_there_is_none(variables: dict[str, str], message: str) -> None:
    result = run("devices", **variables)

    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize("arguments", [[], ["polish"]])
def test_bad_usage_lists_the_subcommands(arguments: list[str]) -> None:
    result = run(*arguments)

    assert result.returncode == 2
    assert "cmake-dir" in result.stderr
