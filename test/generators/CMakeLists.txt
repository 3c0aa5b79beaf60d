add_lanewise_generator(test_generators SOURCES generators.cpp)
target_compile_options(test_generators PRIVATE -O0)
set_target_properties(test_generators PROPERTIES NO_SYSTEM_FROM_IMPORTED OFF)

add_halide_runtime(test_runtime TARGETS host)
set(shared FROM test_generators FEATURES vulkan)

add_lanewise_library(brighten ${shared} USE_RUNTIME test_runtime REGISTRATION registration)
add_lanewise_library(brighten_c_backend ${shared} GENERATOR brighten C_BACKEND)
add_lanewise_library(brighten_multitarget ${shared} GENERATOR brighten USE_RUNTIME test_runtime
                     TARGETS host-strict_float host PARAMS lanes=7 lanewise.disabled_passes=reuse_loads)
add_lanewise_library(cube ${shared} USE_RUNTIME test_runtime
                     AUTOSCHEDULER Halide::Mullapudi2016
                     PARAMS autoscheduler.experimental_gpu_schedule=1)
add_lanewise_library(cube_gradient ${shared} GENERATOR cube USE_RUNTIME test_runtime
                     AUTOSCHEDULER Halide::Li2018 GRADIENT_DESCENT)

add_executable(generator_tests aot_test.cpp)
target_link_libraries(generator_tests PRIVATE
    brighten brighten_c_backend brighten_multitarget cube cube_gradient
    lanewise_test_validation GTest::gtest_main)

add_executable(rungen ${registration})
target_link_libraries(rungen PRIVATE brighten Halide::RunGenMain)

# The package tests build these files outside the tree. Here they get commands to lint with.
add_library(package_sources OBJECT EXCLUDE_FROM_ALL
    ../package/project/aot.cpp ../package/project/jit.cpp
    ${PROJECT_SOURCE_DIR}/src/cli/without_vulkan.cpp
    ${PROJECT_SOURCE_DIR}/src/driver/without_vulkan.cpp)
target_include_directories(package_sources PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(package_sources PRIVATE brighten Lanewise::Lanewise)

target_compile_options(generator_tests PRIVATE -O0)
foreach(halides_code IN ITEMS brighten_c_backend rungen)
    target_compile_options(${halides_code} PRIVATE -O0 -w)
endforeach()

lanewise_add_driver_test(generators lavapipe generator_tests)
lanewise_add_driver_test(generators swiftshader generator_tests)
