target_sources(lanewise_tests PRIVATE pipelines_test.cpp shared_device_test.cpp)

# The runtime by itself, with a kernel table made from GLSL. It needs no Halide.h.
add_executable(lanewise_runtime_tests
    buffers_test.cpp embedding_test.cpp faults_test.cpp first_call_test.cpp float_controls_test.cpp kernels.cpp
    launch_test.cpp load_test.cpp phones_test.cpp spy.cpp)
add_halide_runtime(lanewise_test_halide_runtime TARGETS cmake)
target_link_libraries(lanewise_runtime_tests PRIVATE lanewise_test_application Lanewise::Runtime
    lanewise_test_halide_runtime GTest::gmock GTest::gtest_main)
target_include_directories(lanewise_runtime_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(lanewise_runtime_tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(lanewise_runtime_tests PRIVATE -O0)
target_link_options(lanewise_runtime_tests PRIVATE LINKER:--wrap=_Znwm,--wrap=dlopen)
lanewise_unity_by_folder(lanewise_runtime_tests)

find_program(GLSLANG_VALIDATOR glslangValidator REQUIRED)
function(add_test_shader name)
    add_custom_command(
        OUTPUT ${name}.inc
        COMMAND ${GLSLANG_VALIDATOR} --quiet --target-env vulkan1.1 -x -o ${name}.inc ${ARGN}
                ${CMAKE_CURRENT_SOURCE_DIR}/add.comp
        DEPENDS add.comp)
    target_sources(lanewise_runtime_tests PRIVATE ${name}.inc)
endfunction()
add_test_shader(add -DBONUS=0)
add_test_shader(bonus -DBONUS=1000)
add_test_shader(checked -DBONUS=0 -DCHECKED)

add_executable(lanewise_aot_pipelines aot_pipelines.cpp)
target_link_libraries(lanewise_aot_pipelines PRIVATE Lanewise::Lanewise)
target_compile_options(lanewise_aot_pipelines PRIVATE -O0)
add_custom_command(OUTPUT times_two.o times_three.o COMMAND lanewise_aot_pipelines
                   DEPENDS lanewise_aot_pipelines)

add_executable(lanewise_mixed_tests mixed_test.cpp times_two.o times_three.o)
find_path(VOLK_INCLUDE_DIR volk.c REQUIRED)
target_include_directories(lanewise_mixed_tests SYSTEM PRIVATE ${VOLK_INCLUDE_DIR})
target_link_libraries(lanewise_mixed_tests PRIVATE Lanewise::Lanewise Lanewise::Runtime
    lanewise_test_halide_runtime lanewise_test_validation GTest::gtest_main)
target_compile_options(lanewise_mixed_tests PRIVATE -O0)

add_halide_runtime(lanewise_test_halide_vulkan_runtime TARGETS cmake-vulkan-vk_v10)
foreach(kind IN ITEMS halide halide_vulkan)
    add_executable(hook_beside_${kind} hook_test.cpp times_two.o)
    target_link_libraries(hook_beside_${kind} PRIVATE lanewise_test_application
        lanewise_test_${kind}_runtime Lanewise::Runtime GTest::gmock GTest::gtest_main)
    target_compile_options(hook_beside_${kind} PRIVATE -O0)
    add_dependencies(hook_beside_${kind} lanewise_mixed_tests)  # which makes the object file
    lanewise_add_driver_test(hook_beside_${kind} lavapipe hook_beside_${kind})
endforeach()

# No software driver takes the paths of a discrete GPU unless it poses as one.
lanewise_add_driver_test(runtime_as_discrete lavapipe lanewise_runtime_tests
                         --gtest_filter=Launch.*:Threads.*:BufferRules.*:Embedding.*:*OddSizes*)
set_property(TEST runtime_as_discrete.lavapipe APPEND PROPERTY ENVIRONMENT LANEWISE_TEST_DISCRETE=1)

foreach(driver IN ITEMS lavapipe swiftshader)
    lanewise_add_driver_test(runtime ${driver} lanewise_runtime_tests)
    lanewise_add_driver_test(mixed_program ${driver} lanewise_mixed_tests)
endforeach()

if(LANEWISE_SANITIZE STREQUAL "thread")
    lanewise_add_driver_test(threads_in_runtime lavapipe lanewise_runtime_tests
                             --gtest_filter=Threads.*:*ACompileHoldsUp*:*EachUserContext*:*LargerThanTheStagingRing*/staged)
    lanewise_add_driver_test(threads_in_pipelines lavapipe lanewise_tests
                             --gtest_filter=*Vulkan*.Threads*:*Vulkan*.Concurrent*)
    foreach(kind IN ITEMS runtime pipelines)
        set_property(TEST threads_in_${kind}.lavapipe APPEND PROPERTY ENVIRONMENT
            TSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/test/sanitizers/races_in_${kind}.supp)
    endforeach()
endif()
