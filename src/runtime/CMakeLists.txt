find_package(Threads REQUIRED)

# The headers are the same for every system, so a cross build takes the host's. Only their two
# folders go on its path, where /usr/include would bring the host's C library along.
find_path(LANEWISE_VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED HINTS ENV VULKAN_SDK
          PATHS /usr/include PATH_SUFFIXES include NO_CMAKE_FIND_ROOT_PATH)
set(LANEWISE_KHRONOS_DIR ${CMAKE_CURRENT_BINARY_DIR}/khronos CACHE INTERNAL "")
file(COPY ${LANEWISE_VULKAN_HEADERS}/vulkan ${LANEWISE_VULKAN_HEADERS}/vk_video
     DESTINATION ${LANEWISE_KHRONOS_DIR} FILES_MATCHING REGEX "(vulkan_core|vulkan_beta|vk_platform|video_.*)\\.h$")

# The core refers to no symbol of Halide's, so the compiler library and the AOT runtime can each
# hold a private copy.
add_library(lanewise_runtime_core OBJECT
    adapter.cpp binding_windows.cpp buffers.cpp context.cpp copy_plan.cpp descriptors.cpp device.cpp
    device_interface.cpp dispatch_list.cpp feature_chain.cpp float_controls.cpp footprint.cpp
    functions.cpp
    halide_hooks.cpp instance.cpp launch.cpp loop_canary.cpp memory.cpp padded_copies.cpp parts.cpp
    pipeline.cpp pipelines.cpp platform.cpp profiler.cpp queue.cpp saved_cache.cpp session.cpp
    settings.cpp spirv_module.cpp subgroup_plan.cpp stand_ins.cpp target_string.cpp transfer.cpp vulkan.cpp
    ../table/table_reader.cpp)
target_include_directories(lanewise_runtime_core PUBLIC ${PROJECT_SOURCE_DIR}/src
                                                        ${PROJECT_SOURCE_DIR}/include)
target_include_directories(lanewise_runtime_core SYSTEM PUBLIC ${LANEWISE_KHRONOS_DIR})
target_link_libraries(lanewise_runtime_core PUBLIC Halide::Runtime Threads::Threads ${CMAKE_DL_LIBS})
lanewise_unity_by_folder(lanewise_runtime_core)
# windows.h defines macros with everyday names.
set_source_files_properties(platform.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(lanewise_runtime STATIC aot.cpp api.cpp)
add_library(Lanewise::Runtime ALIAS lanewise_runtime)
target_include_directories(lanewise_runtime PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(lanewise_runtime
    PUBLIC Halide::Runtime
    PRIVATE $<BUILD_LOCAL_INTERFACE:lanewise_runtime_core> Threads::Threads ${CMAKE_DL_LIBS})
target_sources(lanewise_runtime PRIVATE $<TARGET_OBJECTS:lanewise_runtime_core>)
# As one object, so that a program with AOT pipelines gets this <lanewise/vulkan.h> and not that of
# liblanewise, in whichever order it links the two.
set_target_properties(lanewise_runtime PROPERTIES
    EXPORT_NAME Runtime UNITY_BUILD ON UNITY_BUILD_MODE BATCH)

include(LinkOptions.cmake)
target_link_options(lanewise_runtime_core INTERFACE ${lanewise_runtime_link_options})
target_link_options(lanewise_runtime INTERFACE ${lanewise_runtime_link_options})

set_target_properties(lanewise_runtime_core lanewise_runtime PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

if(LANEWISE_RUNTIME_ONLY)
    return()
endif()

# liblanewise has the functions twice: by their C names, and in its namespace.
foreach(names IN ITEMS c cxx)
    add_library(lanewise_jit_api_${names} OBJECT api.cpp)
    target_link_libraries(lanewise_jit_api_${names} PRIVATE lanewise_runtime_core)
    target_compile_definitions(lanewise_jit_api_${names} PRIVATE LANEWISE_IN_SHARED_LIBRARY)
    set_target_properties(lanewise_jit_api_${names} PROPERTIES
        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()
target_compile_definitions(lanewise_jit_api_cxx PRIVATE LANEWISE_VULKAN_JIT)

# The package has the runtime's source too, with all that it includes, for any other toolchain.
set(source_dir ${CMAKE_INSTALL_DATADIR}/lanewise/runtime)
get_target_property(halide_headers Halide::Runtime INTERFACE_INCLUDE_DIRECTORIES)
install(FILES Standalone.cmake DESTINATION ${source_dir} RENAME CMakeLists.txt)
install(FILES LinkOptions.cmake ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${source_dir})
install(DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} ../table DESTINATION ${source_dir}/src
        FILES_MATCHING REGEX "\\.(cpp|h|def)$" PATTERN table_writer.* EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/include/lanewise/runtime.h
              ${PROJECT_SOURCE_DIR}/include/lanewise/vulkan.h DESTINATION ${source_dir}/include/lanewise)
install(FILES ${halide_headers}/HalideRuntime.h DESTINATION ${source_dir}/include)
install(DIRECTORY ${LANEWISE_KHRONOS_DIR} DESTINATION ${source_dir})
