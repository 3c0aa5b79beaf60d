find_package(Threads REQUIRED)
find_path(VOLK_INCLUDE_DIR volk.c REQUIRED)

# volk defines a variable for each Vulkan function. In a static library those would capture an
# application's own Vulkan calls, whatever their visibility, so each of its symbols gets a prefix.
file(READ ${VOLK_INCLUDE_DIR}/volk.h volk_header)
string(REGEX MATCHALL "extern PFN_vk[A-Za-z0-9]+| volk[A-Z][A-Za-z]+" volk_names "${volk_header}")
list(TRANSFORM volk_names REPLACE "^(extern PFN_| )(.+)$" "#define \\2 lanewise_\\2")
list(JOIN volk_names "\n" volk_names)
file(CONFIGURE OUTPUT generated/volk_names.h CONTENT "@volk_names@\n" @ONLY)

# The core refers to no symbol of Halide's, so the compiler library and the AOT runtime can each
# hold a private copy.
add_library(lanewise_runtime_core OBJECT
    buffers.cpp context.cpp copy_plan.cpp descriptors.cpp device.cpp device_interface.cpp
    feature_chain.cpp instance.cpp launch.cpp loop_canary.cpp memory.cpp pipelines.cpp profiler.cpp
    queue.cpp settings.cpp stand_ins.cpp target_string.cpp transfer.cpp vulkan.cpp
    ../table/table_reader.cpp)
target_include_directories(lanewise_runtime_core PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_include_directories(lanewise_runtime_core SYSTEM PRIVATE
    ${VOLK_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(lanewise_runtime_core PUBLIC Halide::Runtime Threads::Threads ${CMAKE_DL_LIBS})
lanewise_unity_by_folder(lanewise_runtime_core)
# It must be the first to include volk.h, which then defines its functions.
set_source_files_properties(vulkan.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(lanewise_runtime STATIC aot.cpp)
add_library(Lanewise::Runtime ALIAS lanewise_runtime)
target_include_directories(lanewise_runtime PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(lanewise_runtime
    PUBLIC Halide::Runtime
    PRIVATE $<BUILD_LOCAL_INTERFACE:lanewise_runtime_core> Threads::Threads ${CMAKE_DL_LIBS})
target_sources(lanewise_runtime PRIVATE $<TARGET_OBJECTS:lanewise_runtime_core>)

set_target_properties(lanewise_runtime_core lanewise_runtime PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_target_properties(lanewise_runtime PROPERTIES EXPORT_NAME Runtime)
