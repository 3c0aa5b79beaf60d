add_library(lanewise SHARED)
add_library(Lanewise::Lanewise ALIAS lanewise)
target_include_directories(lanewise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                    PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise PUBLIC Halide::Halide PRIVATE fmt::fmt-header-only)
target_precompile_headers(lanewise PRIVATE <Halide.h> <fmt/format.h> <fmt/ostream.h>)

# A compile spends its time in Halide and LLVM, and -O3 makes this library three times slower to build.
target_compile_options(lanewise PRIVATE $<$<CONFIG:Release>:-O1>)

add_subdirectory(cli)
add_subdirectory(control)
add_subdirectory(diagnose)
add_subdirectory(driver)
add_subdirectory(fixup)
add_subdirectory(ir)
add_subdirectory(legalize)
add_subdirectory(lower)
add_subdirectory(memory)
add_subdirectory(narrow)
add_subdirectory(optimize)
add_subdirectory(portable)

if(LANEWISE_VULKAN)
    add_subdirectory(audit)
    add_subdirectory(offload)
    add_subdirectory(runtime)
    add_subdirectory(spirv)
else()
    # Kernels for the other APIs run on Halide's own runtime.
    add_library(lanewise_runtime INTERFACE)
    add_library(Lanewise::Runtime ALIAS lanewise_runtime)
    target_link_libraries(lanewise_runtime INTERFACE Halide::Runtime)
    set_target_properties(lanewise_runtime PROPERTIES EXPORT_NAME Runtime)
endif()

lanewise_unity_by_folder(lanewise)
