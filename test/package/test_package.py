"""Lanewise as users get it: installed under a prefix, as a wheel, and built for another machine.

Each test works in an empty folder outside the checkout, with no path to Lanewise or Halide but
the one that the documentation gives.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from camera_reference import develop
from PIL import Image

HERE = Path(__file__).parent
SOURCE = HERE.parent.parent
BUILD = Path(os.environ["BUILD_DIR"])
HALIDE = Path(metadata.distribution("halide").locate_file("halide"))
TOOLCHAIN = SOURCE / "cmake" / "toolchains" / "aarch64-linux-gnu.cmake"
CMAKE = shutil.which("cmake")
NINJA = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"]
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-deps", "--no-index"]

# CMake also searches beside the folders on PATH, where it would find the tests' own Halide.
BARE_ENVIRONMENT = {"PATH": os.defpath} | {
    name: value for name, value in os.environ.items() if name.startswith("VK_")
}


def run(*command: object, succeeds: bool = True, env: dict[str, str] = BARE_ENVIRONMENT) -> str:
    result = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=env,
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout


def build(source: Path, folder: Path, *definitions: str) -> Path:
    run(CMAKE, "-S", source, "-B", folder, *NINJA, *definitions)
    run(CMAKE, "--build", folder)
    return folder


def configure_error(folder: Path, commands: str, *definitions: str) -> str:
    header = "cmake_minimum_required(VERSION 3.28)\nproject(user CXX)\n"
    (folder / "CMakeLists.txt").write_text(header + commands)
    output = run(CMAKE, "-S", folder, "-B", folder / "b", *NINJA, *definitions, succeeds=False)
    return " ".join(output.split())


def assert_runs_on_the_runtime_alone(program: Path) -> None:
    assert run(program) == "170 255\n"
    needed = shared_libraries(program)
    assert "libc.so.6" in needed
    assert not re.search("Halide|lanewise|vulkan|SPIRV", " ".join(needed))
    assert "spvValidate" not in run("nm", program)


def shared_libraries(binary: Path) -> list[str]:
    return re.findall(r"Shared library: \[(.*)\]", run("readelf", "--dynamic", binary))


def build_wheel(folder: Path, *settings: str, succeeds: bool = True) -> str:
    command = [*PIP, "wheel", SOURCE, "-w", folder, "--no-build-isolation", *OFFLINE, *settings]
    return run(*command, succeeds=succeeds, env=dict(os.environ))


def install_wheel(folder: Path) -> Path:
    """Gives a new virtual environment with the folder's wheel in it. Nothing is downloaded."""
    root = folder / "environment"
    venv.create(root, symlinks=True)
    site = Path(sysconfig.get_path("platlib", "venv", {"base": root, "platbase": root}))
    for name in ["halide", "numpy"]:
        distribution = metadata.distribution(name)
        for top in {file.parts[0] for file in distribution.files} - {".."}:
            (site / top).symlink_to(distribution.locate_file(top))
    run(*PIP, "--python", root, "install", *OFFLINE, *folder.glob("lanewise-*.whl"))
    return root


def readme_example(language: str) -> str:
    return re.search(f"```{language}\n(.*?)```", (SOURCE / "README.md").read_text(), re.DOTALL)[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def host_build(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("host")
    return build(HERE / "project", folder, f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.fixture(scope="module")
def wheel_environment(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    variables = [f"BUILD={BUILD}", f"VENV={sys.prefix}", f"WHEEL_DIR={folder}"]
    run("make", "-C", SOURCE, "wheel", *variables, env=dict(os.environ))
    return install_wheel(folder)


def test_installed_package_builds_jit_and_aot_programs(host_build: Path) -> None:
    assert run(host_build / "jit") == "289 3969\n"
    assert_runs_on_the_runtime_alone(host_build / "aot")


def test_libraries_link_without_cmake(prefix: Path, host_build: Path, tmp_path: Path) -> None:
    """The link lines of docs/generators.md, on objects that are already compiled."""
    [generator], [main] = host_build.rglob("generators.cpp.o"), host_build.rglob("aot.cpp.o")
    [ours], [halides] = prefix.glob("lib*"), HALIDE.glob("lib*")
    paths = [f"-L{ours}", f"-L{halides}", f"-Wl,-rpath,{ours}:{halides}"]

    libraries = ["-llanewise_generator", "-llanewise", "-lHalide"]
    run("c++", generator, "-o", tmp_path / "generator", *paths, *libraries)
    run(tmp_path / "generator", "-g", "brighten", "-o", tmp_path, "target=host-vulkan-no_runtime")
    link = ["c++", main, tmp_path / "brighten.a", host_build / "libbrighten.runtime.a"]
    link += ["-o", tmp_path / "aot", f"-L{ours}"]

    assert "lanewise_launch" in run(*link, "-lpthread", "-ldl", succeeds=False)
    run(*link, "-llanewise_runtime", "-lpthread", "-ldl")
    assert_runs_on_the_runtime_alone(tmp_path / "aot")


def test_installed_command_finds_its_package(prefix: Path) -> None:
    folder = Path(run(prefix / "bin" / "lanewise", "cmake-dir").strip())

    assert folder.is_relative_to(prefix)
    assert (folder / "LanewiseConfig.cmake").is_file()


def test_the_library_exports_only_its_public_names(prefix: Path) -> None:
    [library] = prefix.glob("lib*/liblanewise.so")
    public = "".join(header.read_text() for header in (prefix / "include").rglob("*.h"))
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "-j", library).splitlines()

    assert "soname: [liblanewise.so.0]" in run("readelf", "--dynamic", library)
    assert any(symbol.startswith("lanewise::enable(") for symbol in symbols)
    for symbol in symbols:
        name = re.match(r"(?:\w[\w ]* for )?(?:lanewise::|(?=lanewise_vulkan_))([\w:~]+)", symbol)
        assert name, symbol
        assert re.search(rf"\b{name[1].split('::')[-1].lstrip('~')}\b", public), symbol


def test_the_runtimes_headers_are_c(prefix: Path) -> None:
    headers = [prefix / "include" / "lanewise" / name for name in ["runtime.h", "vulkan.h"]]
    strict = ["-std=c99", "-Wall", "-Wstrict-prototypes", "-pedantic", "-Werror", "-fsyntax-only"]
    run("cc", *strict, "-isystem", HALIDE / "include", *headers)


JIT_WITH_OVERRIDE = """
#include <lanewise/lanewise.h>
#include <lanewise/vulkan.h>
extern "C" int halide_vulkan_acquire_context() { return -1; }
int main() {
    Halide::Var x, thread;
    Halide::Func f;
    f(x) = x;
    lanewise::enable(f.gpu_tile(x, thread, 8), lanewise::device_target());
    try {
        f.realize({8}, lanewise::device_target());
    } catch (const Halide::Error &error) {
        std::cout << error.what();
    }
    std::cout << lanewise_vulkan_open(nullptr);
    std::cout << Halide::Buffer<int>(f.realize({8}, lanewise::device_target()))(7);
}
"""


def test_a_jit_program_that_overrides_halides_hook_is_told(prefix: Path, tmp_path: Path) -> None:
    (tmp_path / "jit.cpp").write_text(JIT_WITH_OVERRIDE)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.28)
        project(user CXX)
        find_package(Lanewise REQUIRED)
        add_executable(jit jit.cpp)
        target_link_libraries(jit PRIVATE Lanewise::Lanewise)
    """)
    output = run(build(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}") / "jit")

    assert "overrides halide_vulkan_acquire_context" in output
    assert output.endswith("07")


def test_the_command_does_not_load_halide(prefix: Path) -> None:
    libraries = run("ldd", prefix / "bin" / "lanewise")

    assert "libc.so" in libraries
    assert "libHalide" not in libraries


def test_a_project_of_0_1_builds_without_a_driver_and_runs(prefix: Path, tmp_path: Path) -> None:
    source = SOURCE / "test" / "released" / "0.1"
    run(CMAKE, "-S", source, "-B", tmp_path, *NINJA, f"-DCMAKE_PREFIX_PATH={prefix}")
    run(CMAKE, "--build", tmp_path, env=BARE_ENVIRONMENT | {"VK_DRIVER_FILES": os.devnull})

    run(tmp_path / "library")
    run(tmp_path / "runtime", source / "kernel_table.bin")


def test_a_halide_generator_is_refused(prefix: Path, tmp_path: Path) -> None:
    commands = f"""
        find_package(Lanewise REQUIRED)
        add_halide_generator(plain SOURCES "{SOURCE}/test/generators/generators.cpp")
        add_lanewise_library(brighten FROM plain FEATURES vulkan)
    """
    error = configure_error(tmp_path, commands, f"-DCMAKE_PREFIX_PATH={prefix}")

    assert "plain would bypass Lanewise" in error


def test_another_halide_is_refused(prefix: Path, tmp_path: Path) -> None:
    (tmp_path / "HalideConfig.cmake").write_text("add_library(Halide::Halide INTERFACE IMPORTED)")
    (tmp_path / "HalideConfigVersion.cmake").write_text("set(PACKAGE_VERSION 22.0.0)")
    commands = f"""
        find_package(Halide REQUIRED PATHS "{tmp_path}")
        find_package(Lanewise REQUIRED)
    """
    error = configure_error(tmp_path, commands, f"-DCMAKE_PREFIX_PATH={prefix}")

    assert "needs Halide 21.0.0" in error
    assert "22.0.0" in error


def test_cross_build_links_for_aarch64(host_build: Path, tmp_path: Path) -> None:
    toolchain = f"-DCMAKE_TOOLCHAIN_FILE={TOOLCHAIN}"
    runtime = build(
        SOURCE,
        tmp_path / "runtime",
        toolchain,
        "-DLANEWISE_RUNTIME_ONLY=ON",
        f"-DHalideHelpers_DIR={next(HALIDE.glob('lib*/cmake/HalideHelpers'))}",
    )
    run(CMAKE, "--install", runtime, "--prefix", tmp_path / "prefix")

    generators = f"-Duser-halide_generators_ROOT={host_build}"
    package = f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"
    user = build(
        HERE / "project", tmp_path / "user", toolchain, generators, package, "-DHalide_TARGET=cmake"
    )

    assert "AArch64" in run("readelf", "--file-header", user / "aot")
    assert " lanewise_launch\n" in run("nm", "--defined-only", user / "aot")


def test_wheel_runs_the_readme_example(wheel_environment: Path, tmp_path: Path) -> None:
    example = readme_example("python")
    (tmp_path / "example.py").write_text(example)

    output = run(wheel_environment / "bin" / "python", tmp_path / "example.py")

    assert output.strip() == example.rsplit("# ", 1)[1].strip()


def test_the_readme_project_builds_and_runs(prefix: Path, tmp_path: Path) -> None:
    example = readme_example("cpp")
    (tmp_path / "squares.cpp").write_text(example)
    (tmp_path / "CMakeLists.txt").write_text(readme_example("cmake"))
    shutil.copy(SOURCE / "test" / "generators" / "generators.cpp", tmp_path)
    shutil.copy(HERE / "project" / "aot.cpp", tmp_path / "app.cpp")

    folder = build(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")

    assert run(folder / "squares").strip() == re.findall(r"// (\d+)", example)[-1]
    assert_runs_on_the_runtime_alone(folder / "app")


WITHOUT_VULKAN = """
import halide as hl, lanewise

x, lane, thread = hl.vars("x lane thread")
f = hl.Func("f")
f[x] = x * x
f.split(x, x, lane, 32).vectorize(lane).gpu_tile(x, thread, 8)
print(lanewise.inspect(f, hl.Target("arm-64-osx-metal"))[0].vectors[0].groups)
try:
    lanewise.inspect(f, hl.Target("arm-64-android-vulkan"))
except hl.HalideError as error:
    print(error)
"""


def test_metal_needs_only_halide_and_fmt(tmp_path: Path) -> None:
    absent = ["SPIRV-Headers", "SPIRV-Tools", "Vulkan", "CLI11", "nlohmann_json"]
    settings = [f"-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in absent]
    # Beside the main build, where relative paths are the same and ccache has every object.
    shutil.rmtree(f"{BUILD}-wheel", ignore_errors=True)
    settings += [f"-Cbuild-dir={BUILD}-wheel", "-Ccmake.define.LANEWISE_VULKAN=OFF"]
    build_wheel(tmp_path, *settings)
    programs = install_wheel(tmp_path) / "bin"

    groups, refusal = run(programs / "python", "-c", WITHOUT_VULKAN).split("\n", 1)
    assert groups == str([4] * 8)
    assert "LANEWISE_VULKAN=ON" in refusal
    assert "LANEWISE_VULKAN=ON" in run(programs / "lanewise", "devices", succeeds=False)

    # Halide's CMake functions take Metal only on macOS.
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.28)
        project(user CXX)
        find_package(Lanewise REQUIRED)
        add_lanewise_generator(generator SOURCES "{SOURCE}/test/generators/generators.cpp")
        add_lanewise_library(brighten FROM generator FEATURES opencl PARAMS lanes=31)
        add_lanewise_library(misspelled FROM generator GENERATOR brighten PARAMS lanewise.colour=1)
        set_target_properties(misspelled misspelled.runtime PROPERTIES EXCLUDE_FROM_ALL ON)
    """)
    package = f"-DCMAKE_PREFIX_PATH={run(programs / 'lanewise', 'cmake-dir').strip()}"
    folder = build(tmp_path, tmp_path / "build", package)
    assert b"uchar3 " in (folder / "libbrighten.a").read_bytes()
    assert "no option" in run(CMAKE, "--build", folder, "-t", "misspelled", succeeds=False)


def test_wheel_needs_no_library_of_the_build(wheel_environment: Path) -> None:
    [package] = wheel_environment.glob("lib/*/site-packages/lanewise")
    binaries = [package / "bin" / "lanewise", *package.rglob("*.so")]
    needed = {name.split(".")[0] for binary in binaries for name in shared_libraries(binary)}

    system = {"libc", "libm", "libgcc_s", "libstdc++"}
    assert {n for n in needed - system if not n.startswith("ld-")} == {"libHalide", "liblanewise"}


def test_wheel_is_manylinux(wheel_environment: Path) -> None:
    [wheel] = wheel_environment.parent.glob("*.whl")

    assert re.search(r"-manylinux_2_\d+_", wheel.name)
    assert wheel.stat().st_size < 20 << 20  # it does not hold libHalide


def test_a_failed_wheel_build_says_what_to_install(tmp_path: Path) -> None:
    without_fmt = "-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_fmt=ON"
    output = build_wheel(tmp_path, without_fmt, succeeds=False)

    assert re.search("apt-get install .* libfmt-dev", output)


def test_wheel_is_typed(wheel_environment: Path, tmp_path: Path) -> None:
    python = ["--python-executable", wheel_environment / "bin" / "python"]
    misuse = "import lanewise; lanewise.enable(1, 2, host_lane_limit={})"
    mypy = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, *python, "-c", misuse]

    assert '"host_lane_limit" to "enable" has incompatible type' in run(*mypy, succeeds=False)


def test_wheel_builds_a_project_with_a_python_generator(
    wheel_environment: Path, tmp_path: Path
) -> None:
    programs = wheel_environment / "bin"
    build(
        HERE / "project",
        tmp_path,
        f"-DCMAKE_PREFIX_PATH={run(programs / 'lanewise', 'cmake-dir').strip()}",
        f"-DPython_EXECUTABLE={programs / 'python'}",
        "-DGENERATOR_SOURCE=../../generators/brighten_generator.py",
    )

    assert run(tmp_path / "jit") == "289 3969\n"
    assert_runs_on_the_runtime_alone(tmp_path / "aot")


def test_wheel_builds_the_camera_app(wheel_environment: Path, tmp_path: Path) -> None:
    source = shutil.copytree(SOURCE / "apps" / "camera", tmp_path / "source")
    package = run(wheel_environment / "bin" / "lanewise", "cmake-dir").strip()
    folder = build(source, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={package}")
    camera = shutil.copy(folder / "camera", tmp_path)
    shutil.rmtree(folder)

    raw = np.random.default_rng(1).integers(0, 65536, (26, 306))
    raw[::2, ::2] //= 2
    raw[1::2, 1::2] //= 3
    mosaic, picture = tmp_path / "mosaic.pgm", tmp_path / "picture.ppm"
    mosaic.write_bytes(b"P5\n306 26\n65535\n" + raw.astype(">u2").tobytes())

    # The loader lists each library that it looks for, at the start or later.
    output = run(camera, mosaic, picture, env=BARE_ENVIRONMENT | {"LD_DEBUG": "libs"})

    assert "libvulkan.so.1" in output
    assert not re.search("libHalide|liblanewise|site-packages|Validation [A-Z]", output)
    assert "The CPU computes the same bytes." in output
    np.testing.assert_allclose(Image.open(picture), develop(raw), rtol=0, atol=0.501)
    assert "can't read" in run(camera, picture, picture, succeeds=False)
