# Lanewise's runtime as a project of its own, which needs only a C++17 compiler. Configure this
# folder with any toolchain, or add it with add_subdirectory, and link Lanewise::Runtime.
cmake_minimum_required(VERSION 3.22)
project(LanewiseRuntime LANGUAGES CXX)

find_package(Threads REQUIRED)

file(GLOB sources src/runtime/*.cpp src/table/*.cpp)
add_library(lanewise_runtime STATIC ${sources})
add_library(Lanewise::Runtime ALIAS lanewise_runtime)
target_compile_features(lanewise_runtime PRIVATE cxx_std_17)
target_include_directories(lanewise_runtime PUBLIC include PRIVATE src)
target_include_directories(lanewise_runtime SYSTEM PRIVATE khronos)
target_link_libraries(lanewise_runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(lanewise_runtime PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    CXX_SCAN_FOR_MODULES OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# windows.h defines macros with everyday names.
set_source_files_properties(src/runtime/platform.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

include(LinkOptions.cmake)
target_link_options(lanewise_runtime INTERFACE ${lanewise_runtime_link_options})

if(PROJECT_IS_TOP_LEVEL)
    install(TARGETS lanewise_runtime)
    install(DIRECTORY include/lanewise TYPE INCLUDE)
endif()
