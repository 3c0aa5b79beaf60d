# The front door on Debian and Ubuntu. Each goal installs what it lacks with apt and pip, and
# then drives CMake. docs/building.md describes the goals and the variables.

PREFIX ?= /usr/local
BUILD ?= build/release
VENV ?= .venv
PYTHON ?= python3
JOBS ?= $(shell nproc)
FILTER =
ONLY =
FUZZ_SECONDS = 600
WHEEL_DIR = dist
SWIFTSHADER_ICD ?= /usr/lib/chromium/vk_swiftshader_icd.json

# A public-domain photograph by NASA.
PHOTOGRAPH := build/astronaut.png
INPUT = $(PHOTOGRAPH)
OUTPUT = build/sharpened.png

BUILD_PACKAGES := g++ ccache python3-dev python3-venv libfmt-dev libcli11-dev libstb-dev \
    spirv-headers spirv-tools libvulkan-dev mesa-vulkan-drivers nlohmann-json3-dev
VIEWER_PACKAGES := libglfw3-dev
TEST_PACKAGES := libgtest-dev libgmock-dev vulkan-validationlayers glslang-tools \
    ocl-icd-libopencl1 pocl-opencl-icd libvulkan-volk-dev $(VIEWER_PACKAGES) xvfb xdotool
# For the slow tests, which build for other systems and run there.
PLATFORM_PACKAGES := g++-aarch64-linux-gnu g++-arm-linux-gnueabihf qemu-user-static \
    g++-mingw-w64-x86-64-posix wine wine64 xauth glslang-tools spirv-cross
SANITIZE_PACKAGES := clang libclang-rt-dev llvm
LINT_PACKAGES := git clang-format clang-tidy

# Debian ships SwiftShader with Chromium. Ubuntu does not ship it.
ifeq ($(shell . /etc/os-release && echo $$ID) $(origin SWIFTSHADER_ICD),debian file)
TEST_PACKAGES += chromium-common
endif

export PATH := $(abspath $(VENV))/bin:$(PATH)

# Where the system's Khronos packages are too old, newer ones go here. CMake looks here first, also
# in the test of the wheel.
KHRONOS := build/khronos
export CMAKE_PREFIX_PATH := $(abspath $(KHRONOS))$(if $(CMAKE_PREFIX_PATH),:$(CMAKE_PREFIX_PATH))

# The test of the wheel builds the library again in $(BUILD)-wheel, from these cached objects.
export CMAKE_CXX_COMPILER_LAUNCHER := ccache
export CCACHE_DIR := $(abspath $(BUILD))/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_DEPEND := 1
export CCACHE_SLOPPINESS := pch_defines,time_macros

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.NOTPARALLEL:
.PHONY: build demo check test test-all bench lint format install clean configure configure-tests
.PHONY: setup test-packages lint-packages viewer viewer-packages wheel platforms bench-phones
.PHONY: bench-cooperation
.PHONY: sanitize sanitize-address sanitize-thread sanitize-packages fuzz-audit

build: configure
	cmake --build $(BUILD) -j $(JOBS) --target lanewise_installables

demo: configure $(filter $(PHOTOGRAPH),$(INPUT))
	cmake --build $(BUILD) -j $(JOBS) --target demo
	@$(BUILD)/apps/demo/demo "$$DEMO_INPUT" "$$DEMO_OUTPUT"
demo: export DEMO_INPUT = $(INPUT)
demo: export DEMO_OUTPUT = $(OUTPUT)

viewer: viewer-packages configure
	cmake --build $(BUILD) -j $(JOBS) --target viewer
	$(BUILD)/apps/viewer/viewer

# libHalide stays out of the wheel, since it has to be the one that Halide's own package loads.
wheel: setup $(VENV)/installed
	rm -rf $(BUILD)-wheel $(BUILD)-wheel-plain
	python -m pip wheel . --quiet --no-deps --no-build-isolation --wheel-dir $(BUILD)-wheel-plain \
	    -Cbuild-dir=$(BUILD)-wheel
	auditwheel repair --exclude 'libHalide.so*' --wheel-dir '$(WHEEL_DIR)' $(BUILD)-wheel-plain/*.whl

CTEST = ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error \
    $(if $(FILTER),--tests-regex "$$TEST_FILTER") \
    $(if $(filter none,$(SWIFTSHADER_ICD)),--exclude-regex swiftshader)

# Generators run during the build, and their modules are audited too.
check test test-all: export LANEWISE_AUDIT = 1
check test test-all: export TEST_FILTER = $(value FILTER)

check: configure-tests
	cmake --build $(BUILD) -j $(JOBS) --target lanewise_tests
	$(CTEST) --label-regex no_device --label-exclude slow

# A recent Mesa, with its compilers for phones' GPUs and the libraries that it needs.
MESA_DRIVERS := build/drivers/amd64 build/drivers/arm64
build/drivers/amd64: MESA_EXTRAS = vulkan-validationlayers
$(MESA_DRIVERS):
	scripts/unpack-packages --with-dependencies trixie-backports $(@F) $@.partial \
	    mesa-vulkan-drivers mesa-drm-shim $(MESA_EXTRAS)
	mv $@.partial $@

platforms:
	$(call apt_install,$(PLATFORM_PACKAGES))
	@$(MAKE) --no-print-directory --silent $(MESA_DRIVERS)

NEEDS_PLATFORMS = $(filter test-all,$(MAKECMDGOALS))$(strip \
    $(foreach suite,platforms package docs phones,$(findstring $(suite),$(FILTER))))
test test-all: $(if $(NEEDS_PLATFORMS),platforms) configure-tests
	cmake --build $(BUILD) -j $(JOBS) --target all $(if $(NEEDS_PLATFORMS),shader_statistics)
	$(CTEST) $(if $(filter test-all,$@)$(FILTER),,--label-exclude slow)

sanitize: sanitize-address sanitize-thread

SUPPRESSIONS := $(CURDIR)/test/sanitizers
configure_sanitizers = $(MAKE) --no-print-directory configure-tests BUILD=build/$@ CMAKE_FLAGS='\
    -DLANEWISE_SANITIZE=$(SANITIZERS) -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER_LAUNCHER= $(CMAKE_FLAGS)'
sanitized_ctest = ctest --test-dir build/$@ -j $(JOBS) --output-on-failure --no-tests=error

# The package's tests build programs of their own, without sanitizers. The generators leak in the
# driver that Halide loads to parse their target.
sanitize-address: sanitize-packages
	$(configure_sanitizers)
	ASAN_OPTIONS=detect_leaks=0 cmake --build build/$@ -j $(JOBS)
	ulimit -s 65536 && $(sanitized_ctest) --exclude-regex 'swiftshader|^package|^platforms|^docs'
sanitize-address: SANITIZERS = address,undefined
sanitize-address: export LSAN_OPTIONS = suppressions=$(SUPPRESSIONS)/leaks.supp:print_suppressions=0
sanitize-address: export UBSAN_OPTIONS = print_stacktrace=1
# Halide would compile on a stack of its own, and ASan can't follow the switch.
sanitize-address: export HL_COMPILER_STACK_SIZE = 0

sanitize-thread: sanitize-packages
	$(configure_sanitizers)
	cmake --build build/$@ -j $(JOBS) --target lanewise_runtime_tests lanewise_tests
	$(sanitized_ctest) --tests-regex '^threads'
sanitize-thread: SANITIZERS = thread

# Starts from the modules that the tests of the passes compile, and from shaders with hazards.
CORPUS = build/fuzz-audit/corpus
fuzz-audit: sanitize-packages configure-tests
	cmake --build $(BUILD) -j $(JOBS)
	LANEWISE_DUMP=$(CORPUS).dump $(BUILD)/test/lanewise_tests --gtest_brief=1 \
	    --gtest_filter='-*Vulkan*.*:Apis*:*Fuzz*:*Property*'
	mkdir -p $(CORPUS)
	find $(CORPUS).dump -name '*.spv' -size -32k -exec cp --backup=numbered -t $(CORPUS) {} +
	rm -r $(CORPUS).dump
	PYTHONPATH=$(BUILD)/python python test/repair/write_corpus.py $(CORPUS)
	$(configure_sanitizers)
	cmake --build build/$@ -j $(JOBS) --target fuzz_audit
	cd build/$@ && test/audit/fuzz_audit -max_total_time=$(FUZZ_SECONDS) -timeout=10 corpus
fuzz-audit: SANITIZERS = address,undefined,fuzzer-no-link

bench: bench-cooperation
	cmake --build $(BUILD) -j $(JOBS) --target gpu_bench
	$(BUILD)/bench/gpu_bench --json $(BUILD)/bench.json $(BENCH_FLAGS)

bench-cooperation: configure
	cmake --build $(BUILD) -j $(JOBS) --target cooperation_bench
	$(BUILD)/bench/cooperation_bench
	$(if $(TORCH_PYTHON),'$(TORCH_PYTHON)' bench/cooperation/pytorch_rows.py)

bench-phones: platforms configure
	cmake --build $(BUILD) -j $(JOBS) --target shader_statistics lanewise_python
	BUILD_DIR=$(BUILD) DRIVERS=build/drivers PYTHONPATH=$(BUILD)/python \
	    python bench/phones/instructions.py $(BENCH_FLAGS)

install: build
	cmake --install $(BUILD) --prefix '$(PREFIX)'

CXX_FILES = $(shell git ls-files '*.c' '*.cpp' '*.h')

# The build writes headers that some sources include.
lint: lint-packages configure-tests
	clang-format --dry-run --Werror $(CXX_FILES)
	ruff format --check
	ruff check
	mypy --strict $(shell git ls-files '*.py' '*.pyi' ':!test')
	cmake --build $(BUILD) -j $(JOBS) --target all camera
	python .ci/tidy.py --jobs $(JOBS) $(BUILD) $(ONLY)

format: lint-packages $(VENV)/installed
	clang-format -i $(CXX_FILES)
	ruff format

clean:
	rm -rf $(BUILD) $(BUILD)-wheel $(BUILD)-wheel-plain

# The tests need packages that the other goals don't install, so only their goals configure them.
configure: TESTS = OFF
configure: VIEWER = $(if $(filter viewer,$(MAKECMDGOALS)),ON,OFF)
configure-tests: TESTS = ON
configure-tests: VIEWER = ON
configure-tests: test-packages
configure configure-tests: setup $(VENV)/installed
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
	    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_PREFIX_PATH='$(abspath $(VENV))' \
	    -USPIRV-Headers_DIR -ULANEWISE_VULKAN_HEADERS -ULANEWISE_SPIRV_VAL \
	    -DPython_EXECUTABLE='$(abspath $(VENV))/bin/python' \
	    -DLANEWISE_BUILD_APPS=ON -DLANEWISE_BUILD_PYTHON=ON -DLANEWISE_BUILD_BENCHMARKS=ON \
	    -DLANEWISE_BUILD_TESTS=$(TESTS) -DLANEWISE_BUILD_VIEWER=$(VIEWER) --no-warn-unused-cli \
	    -DLANEWISE_SWIFTSHADER_ICD='$(SWIFTSHADER_ICD)' $(CMAKE_FLAGS)

$(VENV)/installed: requirements-dev.txt | setup
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(PHOTOGRAPH): | $(VENV)/installed
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
	    --target $@.package scikit-image==0.25.2
	mv $@.package/skimage/data/$(@F) $@
	rm -r $@.package

APT_GET := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get
installed_packages = $(shell dpkg-query -W -f '$${db:Status-Status}:$${Package} ' $1 2>/dev/null)
missing_packages = $(filter-out $(patsubst installed:%,%,$(call installed_packages,$1)),$1)
apt_install = $(if $(call missing_packages,$1),$(APT_GET) update && \
    $(APT_GET) install -y --no-install-recommends $(call missing_packages,$1))

# Fails unless one of the files knows the extension that stands for "new enough".
is_current = grep -qs KHR_cooperative_matrix $1

setup:
	$(call apt_install,$(BUILD_PACKAGES))
	@$(call is_current,{$(KHRONOS),/usr}/include/vulkan/vulkan_core.h) || \
	    scripts/unpack-khronos headers $(KHRONOS)

sanitize-packages: test-packages
	$(call apt_install,$(SANITIZE_PACKAGES))

viewer-packages: setup
	$(call apt_install,$(VIEWER_PACKAGES))

lint-packages:
	$(call apt_install,$(LINT_PACKAGES))

test-packages: setup
	$(call apt_install,$(TEST_PACKAGES))
	@$(call is_current,{$(KHRONOS)/validator,/usr/bin}/spirv-val) || \
	    scripts/unpack-khronos validator $(KHRONOS)
	@[[ '$(SWIFTSHADER_ICD)' == none || -f '$(SWIFTSHADER_ICD)' ]] || { \
	    echo "The tests also run on SwiftShader, but $(SWIFTSHADER_ICD) does not exist."; \
	    echo "Set SWIFTSHADER_ICD to a vk_swiftshader_icd.json (Google Chrome has one), or run"; \
	    echo "'make test SWIFTSHADER_ICD=none' to test on lavapipe alone."; exit 1; } >&2
