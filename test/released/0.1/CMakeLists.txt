# Uses every CMake name of 0.1. The package's tests build it against an installed Lanewise.
cmake_minimum_required(VERSION 3.28)
project(released C CXX)

find_package(Lanewise 0.1 REQUIRED)

add_executable(library library.cpp)
target_link_libraries(library PRIVATE Lanewise::Lanewise)

add_lanewise_generator(generator SOURCES ../../generators/generators.cpp)
add_lanewise_library(brighten FROM generator FEATURES vulkan)
get_target_property(generator_libraries generator LINK_LIBRARIES)
if(NOT Lanewise::Generator IN_LIST generator_libraries)
    message(FATAL_ERROR "A generator no longer links Lanewise::Generator.")
endif()

# The library brings Halide's runtime along.
add_executable(runtime runtime.c)
target_link_libraries(runtime PRIVATE Lanewise::Runtime brighten)
