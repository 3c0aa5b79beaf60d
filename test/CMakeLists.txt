find_package(GTest REQUIRED)

# One binary, so that Halide.h is precompiled and linked once. Each folder adds its sources.
add_executable(lanewise_tests)
target_include_directories(lanewise_tests PRIVATE .)
target_link_libraries(lanewise_tests PRIVATE lanewise_internals GTest::gmock GTest::gtest_main)
target_compile_options(lanewise_tests PRIVATE -O0)
target_precompile_headers(lanewise_tests PRIVATE <Halide.h> <fmt/format.h> <fmt/ostream.h>
                                                 <gmock/gmock.h>)

add_subdirectory(support)

add_subdirectory(atomics)
add_subdirectory(audit)
add_subdirectory(control)
add_subdirectory(diagnose)
add_subdirectory(driver)
add_subdirectory(fuzz)
add_subdirectory(interpreter)
add_subdirectory(ir)
add_subdirectory(legalize)
add_subdirectory(lower)
add_subdirectory(memory)
add_subdirectory(narrow)
add_subdirectory(offload)
add_subdirectory(optimize)
add_subdirectory(printers)
add_subdirectory(runtime)
add_subdirectory(released)
add_subdirectory(sanitizers)
add_subdirectory(spirv)
add_subdirectory(widen)
add_subdirectory(workarounds)

lanewise_unity_by_folder(lanewise_tests)

if(LANEWISE_BUILD_VIEWER AND LANEWISE_BUILD_PYTHON)
    include(user_tests.cmake)
endif()
