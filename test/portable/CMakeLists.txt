find_package(Python REQUIRED COMPONENTS Interpreter)

target_sources(lanewise_tests PRIVATE api_pipeline.cpp apis_test.cpp drivers.cpp drivers_test.cpp
                                      refusals_test.cpp)
file(CONFIGURE OUTPUT generated/portable/paths.h @ONLY CONTENT [[
constexpr char python_interpreter[] = R"(@Python_EXECUTABLE@)";
constexpr char portable_tests_folder[] = R"(@CMAKE_CURRENT_SOURCE_DIR@)";
]])
target_include_directories(lanewise_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(lanewise_tests PRIVATE ${CMAKE_DL_LIBS})

# wgpu runs on lavapipe. PoCL would otherwise keep its compiled kernels in the home folder.
lanewise_add_driver_test(apis lavapipe lanewise_tests --gtest_filter=Apis*)
set_property(TEST apis.lavapipe APPEND PROPERTY ENVIRONMENT HL_OCL_PLATFORM_NAME=Portable
             POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl)

# PoCL and Halide's OpenCL runtime leak, and under JIT the latter's frames have no names to suppress.
set_property(TEST apis.lavapipe APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
