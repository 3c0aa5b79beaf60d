"""Builds one AOT program from the installed package with many toolchains, and runs it wherever
that is possible. The program, project/tour.cpp, checks its own results."""

import json
import os
import re
from importlib import metadata
from pathlib import Path

import pytest
from mesa import GPUS, Driver
from mesa import LAVAPIPE as LAVAPIPE_OF_MESA
from systems import VALIDATION, run, run_on_mesa, zig_toolchain

HERE = Path(__file__).parent
SOURCE = HERE.parents[1]
TOOLCHAINS = SOURCE / "cmake" / "toolchains"
HALIDE = Path(metadata.distribution("halide").locate_file("halide"))
TOUR = os.environ["TOUR"]
# As Android's toolchain has it: nothing of the host's can be found by a search.
SYSROOT_ONLY = [
    "-DCMAKE_FIND_ROOT_PATH=/usr/aarch64-linux-gnu",
    *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ["INCLUDE", "LIBRARY", "PACKAGE"]),
]
LAVAPIPE = Path(os.environ["VK_DRIVER_FILES"])


def build(source: Path, folder: Path, *definitions: str) -> Path:
    # The tests' own CMAKE_PREFIX_PATH has Khronos headers, which a user's would not.
    bare = {"CMAKE_PREFIX_PATH": "", "CMAKE_CXX_COMPILER_LAUNCHER": ""}
    run("cmake", "-S", source, "-B", folder, "-GNinja", *definitions, **bare)
    assert not re.search(r"lanewise/runtime/src.*warning", run("cmake", "--build", folder))
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", os.environ["BUILD_DIR"], "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def cross_build(prefix, tmp_path_factory):
    [package] = prefix.glob("lib*/cmake/Lanewise")
    common = [
        f"-DLanewise_DIR={package}",
        f"-DLANEWISE_KHRONOS_DIR={prefix}/share/lanewise/runtime/khronos",
    ]
    host = build(HERE / "project", tmp_path_factory.mktemp("host"), *common)
    [generators] = host.rglob("cmake/tour-halide_generators*.cmake")

    def build_with(toolchain: Path, *definitions: str) -> Path:
        folder = tmp_path_factory.mktemp(toolchain.stem)
        imports = f"-Dtour-halide_generators_DIR={generators.parent}"
        flags = [
            "--toolchain",
            toolchain,
            "-DCMAKE_CXX_FLAGS=-Wall -Wextra",
            "-DHalide_TARGET=cmake",
        ]
        return build(HERE / "project", folder, *flags, imports, *common, *definitions)

    return build_with


def test_arm64_with_a_sysroot_alone_runs_under_qemu(cross_build):
    folder = cross_build(TOOLCHAINS / "aarch64-linux-gnu.cmake", *SYSROOT_ONLY)

    assert "/usr/include" not in (folder / "build.ninja").read_text()
    for program in ["tour", "tour_plain"]:
        assert "All is well on llvmpipe" in run_on_mesa(Driver("lvp", "arm64"), folder / program)


def test_32_bit_arm_without_vulkan_falls_back_to_the_cpu(cross_build):
    folder = cross_build(TOOLCHAINS / "arm-linux-gnueabihf.cmake")
    output = run("qemu-arm-static", "-L", "/usr/arm-linux-gnueabihf", folder / "tour")

    assert "can't open the Vulkan loader" in output
    assert "All is well on the CPU" in output


def test_windows_runs_under_wine(cross_build, tmp_path):
    folder = cross_build(TOOLCHAINS / "x86_64-w64-mingw32.cmake")
    wine = {"WINEPREFIX": tmp_path, "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
    script = 'for program; do wine "$program"; done; wineserver --kill || true'
    programs = [folder / f"tour{kind}.exe" for kind in ["", "_plain", "_with_override"]]
    command = ["xvfb-run", "-a", "sh", "-c", script, "sh", *programs]
    output = run(*command, VK_DRIVER_FILES=LAVAPIPE, **wine)

    assert re.findall(r"All is well on (\w+)", output) == ["llvmpipe", "llvmpipe", "the"], output
    assert "overrides halide_vulkan_acquire_context" in output


def test_macos_links_with_zig(cross_build, tmp_path):
    program = (cross_build(zig_toolchain(tmp_path)) / "tour").read_bytes()

    assert program[:8] == bytes.fromhex("cffaedfe0c000001")  # Mach-O, for arm64
    assert b"libMoltenVK.dylib" in program


@pytest.mark.parametrize("from_package", [True, False])
def test_the_runtime_builds_alone(prefix, tmp_path, from_package):
    toolchain = ["--toolchain", TOOLCHAINS / "aarch64-linux-gnu.cmake", *SYSROOT_ONLY]
    if from_package:
        build(prefix / "share/lanewise/runtime", tmp_path / "build", *toolchain)
    else:
        helpers = f"-DHalideHelpers_DIR={next(HALIDE.glob('lib*/cmake/HalideHelpers'))}"
        build(SOURCE, tmp_path / "build", *toolchain, "-DLANEWISE_RUNTIME_ONLY=ON", helpers)
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path)

    [library] = tmp_path.glob("lib*/liblanewise_runtime.a")
    assert "AArch64" in run("readelf", "--file-header", library)
    assert " T lanewise_vulkan_adopt\n" in run("aarch64-linux-gnu-nm", library)


def test_the_runtime_has_nothing_that_msvc_lacks(prefix):
    """Two files speak to the system and the linker, and each has a branch for Windows."""
    foreign = (
        r"__attribute__|__builtin|__int128|<(unistd|pthread|dlfcn|alloca|sys/\w+)\.h>|\bssize_t"
    )
    sources = sorted((prefix / "share/lanewise/runtime/src").rglob("*.*"))

    assert [file.name for file in sources if re.search(foreign, file.read_text())] == [
        "halide_hooks.cpp",
        "platform.cpp",
    ]
    folder = prefix / "share/lanewise/runtime"
    includes = [f"-I{folder}/src", f"-I{folder}/include", f"-isystem{folder}/khronos"]
    units = "".join(f'#include "{file}"\n' for file in sources if file.suffix == ".cpp")
    (prefix / "all.cpp").write_text(units)
    strict = ["-std=c++17", "-pedantic-errors", "-fsyntax-only", "-fno-operator-names"]
    run("g++", *strict, *includes, prefix / "all.cpp")


@pytest.mark.parametrize(
    ("gpu", "name"),
    [
        ("Adreno 618", "Adreno (TM) 618"),
        ("Adreno 750", "Adreno (TM) 750"),
        ("Apple M1", "Apple M1"),
    ],
)
def test_a_phones_driver_accepts_every_call(gpu, name):
    variables = VALIDATION | {"TEST_LAYER_EVENTS_ARE_SET": 1}
    output = run_on_mesa(GPUS[gpu], TOUR, "large", "unchecked", **variables)

    assert 'Insert instance layer "VK_LAYER_KHRONOS_validation"' in output
    assert re.search(f"All is well on .*{re.escape(name)}", output)


def test_twelve_megapixels_are_right_with_the_least_limits():
    output = run_on_mesa(LAVAPIPE_OF_MESA, TOUR, "large", TEST_LAYER_LEAST_LIMITS=1, **VALIDATION)

    assert 'Insert instance layer "VK_LAYER_KHRONOS_validation"' in output
    assert "with 4 buffers of 128 MiB" in output


def test_a_portability_driver_is_found(tmp_path):
    manifest = json.loads(LAVAPIPE.read_text())
    manifest["file_format_version"] = "1.0.1"
    manifest["ICD"]["is_portability_driver"] = True
    (tmp_path / "portable.json").write_text(json.dumps(manifest))

    output = run(TOUR, VK_DRIVER_FILES=tmp_path / "portable.json", VK_LOADER_DEBUG="error")

    assert "All is well on llvmpipe" in output
    # The tour's own application first asks without the flag, and so shows that it matters.
    assert "VK_KHR_portability_enumeration" in output


def test_no_driver_means_the_cpu():
    assert "All is well on the CPU" in run(TOUR, VK_DRIVER_FILES=os.devnull)
