# The compiler. The shared library exports its public functions, and the tests link all of it.
add_library(lanewise_compiler OBJECT)
target_include_directories(lanewise_compiler PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                    ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise_compiler PUBLIC Halide::Halide fmt::fmt-header-only)
target_precompile_headers(lanewise_compiler PRIVATE <Halide.h> <fmt/format.h> <fmt/ostream.h>)
set_target_properties(lanewise_compiler PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# A compile spends its time in Halide and LLVM, and -O3 makes this library three times slower to build.
target_compile_options(lanewise_compiler PRIVATE $<$<CONFIG:Release>:-O1>)

# Objects reach only the targets that name their library, so this names them all. CMake counts the
# precompiled header among them.
add_library(lanewise_internals INTERFACE)
target_link_libraries(lanewise_internals INTERFACE lanewise_compiler
    "$<FILTER:$<TARGET_OBJECTS:lanewise_compiler>,EXCLUDE,cmake_pch>")

add_library(lanewise SHARED)
add_library(Lanewise::Lanewise ALIAS lanewise)
target_include_directories(lanewise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(lanewise PUBLIC Halide::Halide PRIVATE lanewise_compiler)
set_target_properties(lanewise PROPERTIES SOVERSION 0)
if(NOT APPLE)
    target_link_options(lanewise PRIVATE
                        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()

# In the order of a kernel's way through them.
foreach(folder IN ITEMS ir device diagnose lanes matrices widen control atomics lower math memory narrow
                        legalize optimize workarounds spirv metal printers offload table driver cli)
    add_subdirectory(${folder})
endforeach()

if(LANEWISE_VULKAN)
    add_subdirectory(audit)
    add_subdirectory(repair)
    add_subdirectory(runtime)
    foreach(part IN ITEMS lanewise_audit lanewise_repair lanewise_runtime_core lanewise_jit_api_c
                          lanewise_jit_api_cxx)
        target_link_libraries(lanewise PRIVATE ${part})
        target_link_libraries(lanewise_internals INTERFACE ${part} $<TARGET_OBJECTS:${part}>)
    endforeach()
else()
    # Kernels for the other APIs run on Halide's own runtime.
    add_library(lanewise_runtime INTERFACE)
    add_library(Lanewise::Runtime ALIAS lanewise_runtime)
    target_link_libraries(lanewise_runtime INTERFACE Halide::Runtime)
    set_target_properties(lanewise_runtime PROPERTIES EXPORT_NAME Runtime)
endif()

lanewise_unity_by_folder(lanewise_compiler)
