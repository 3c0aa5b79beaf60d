add_library(keep_libraries OBJECT keep_libraries.cpp)

if(LANEWISE_SANITIZE MATCHES "address")
    foreach(program IN ITEMS lanewise_runtime_tests lanewise_validation_test hook_beside_halide
                             hook_beside_halide_vulkan)
        target_link_libraries(${program} PRIVATE keep_libraries)
    endforeach()
endif()
