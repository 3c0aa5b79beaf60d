add_executable(released_0_1_library 0.1/library.cpp)
target_link_libraries(released_0_1_library PRIVATE Lanewise::Lanewise)
target_compile_options(released_0_1_library PRIVATE -O0)
lanewise_add_driver_test(released_0_1_library lavapipe released_0_1_library)

add_executable(released_0_1_runtime 0.1/runtime.c)
target_link_libraries(released_0_1_runtime PRIVATE Lanewise::Runtime lanewise_test_halide_runtime)
foreach(driver IN ITEMS lavapipe swiftshader)
    lanewise_add_driver_test(released_0_1_table ${driver} released_0_1_runtime
                             ${CMAKE_CURRENT_SOURCE_DIR}/0.1/kernel_table.bin)
endforeach()
