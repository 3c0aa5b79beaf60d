find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

set(LANEWISE_BENCH_ROWS "." CACHE STRING
    "Compile only Lanewise's rows that match, by names like full/blur/plain/lanewise/x16")

include_directories(.)
link_libraries(fmt::fmt-header-only)

add_library(bench_rows OBJECT gpu/rows.cpp workloads/workloads.cpp)
add_library(bench_algorithms OBJECT workloads/algorithms.cpp)
target_link_libraries(bench_algorithms PUBLIC Halide::Halide)

add_executable(gpu_bench_generator gpu/generate.cpp)
target_link_libraries(gpu_bench_generator PRIVATE bench_algorithms bench_rows Lanewise::Lanewise)

# A change to Lanewise leaves the pipelines that Halide compiles by itself as they are.
add_custom_command(
    OUTPUT halide.a halide.cpp COMMAND $<TARGET_FILE:gpu_bench_generator> halide USES_TERMINAL
    DEPENDS gpu/generate.cpp gpu/rows.cpp workloads/algorithms.cpp workloads/workloads.cpp)
add_custom_command(
    OUTPUT lanewise.a lanewise.cpp COMMAND gpu_bench_generator lanewise "${LANEWISE_BENCH_ROWS}"
    DEPENDS gpu_bench_generator lanewise USES_TERMINAL VERBATIM)
add_library(bench_functions OBJECT halide.cpp lanewise.cpp)
set_target_properties(bench_functions PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(gpu_bench gpu/cuda.cpp gpu/images.cpp gpu/machine.cpp gpu/main.cpp gpu/measure.cpp
                         gpu/process.cpp gpu/report.cpp gpu/timing.cpp)
target_link_libraries(gpu_bench PRIVATE
    bench_rows bench_functions ${CMAKE_CURRENT_BINARY_DIR}/lanewise.a Lanewise::Runtime
    ${CMAKE_CURRENT_BINARY_DIR}/halide.a CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_options(gpu_bench PRIVATE -static-libstdc++ -static-libgcc)
lanewise_unity_by_folder(gpu_bench)

add_executable(cooperation_bench cooperation/main.cpp cooperation/workloads.cpp)
target_link_libraries(cooperation_bench PRIVATE Lanewise::Lanewise lanewise_runtime_core Halide::Tools
                                                CLI11::CLI11)

add_executable(compile_bench compile/cost.cpp compile/main.cpp compile/shapes.cpp)
target_link_libraries(compile_bench PRIVATE bench_algorithms bench_rows Lanewise::Lanewise CLI11::CLI11)
set_source_files_properties(compile/cost.cpp PROPERTIES COMPILE_OPTIONS -O2)

if(LANEWISE_BUILD_TESTS AND LANEWISE_BUILD_VIEWER)
    add_executable(embedding_bench embedding/main.cpp)
    target_link_libraries(embedding_bench PRIVATE lanewise_test_application enhance enhance_on_cpu
                                                  CLI11::CLI11)
endif()

# Mesa's compiler for Mali exists only for arm64, so the tool is built for that too.
add_executable(shader_statistics_amd64 phones/shader_statistics.cpp)
target_link_libraries(shader_statistics_amd64 PRIVATE lanewise_runtime_core)
set(runtime_parts adapter device feature_chain float_controls functions instance loop_canary pipeline
                  platform spirv_module subgroup_plan vulkan ../table/table_reader)
list(TRANSFORM runtime_parts REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/runtime/\\0.cpp")
add_custom_command(
    OUTPUT shader_statistics_arm64 DEPENDS shader_statistics_amd64 COMMAND_EXPAND_LISTS VERBATIM
    COMMAND aarch64-linux-gnu-g++ -std=c++17 -o shader_statistics_arm64
            "-I$<JOIN:$<TARGET_PROPERTY:shader_statistics_amd64,INCLUDE_DIRECTORIES>,;-I>"
            ${CMAKE_CURRENT_SOURCE_DIR}/phones/shader_statistics.cpp ${runtime_parts})
add_custom_target(shader_statistics DEPENDS shader_statistics_arm64)

# The runtime's time is part of a call's, so it is optimized in a debug build too.
foreach(target IN ITEMS gpu_bench lanewise_runtime_core)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2>)
endforeach()
