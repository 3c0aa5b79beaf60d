# A user's project, built against an installed Lanewise.
cmake_minimum_required(VERSION 3.28)
project(user CXX)

set(GENERATOR_SOURCE ../../generators/generators.cpp CACHE STRING "Defines the generator brighten")

find_package(Lanewise 0.1 REQUIRED)

add_lanewise_generator(generator SOURCES ${GENERATOR_SOURCE})
add_lanewise_library(brighten FROM generator FEATURES vulkan)
add_executable(aot aot.cpp)
target_link_libraries(aot PRIVATE brighten)

if(NOT CMAKE_CROSSCOMPILING)
    add_executable(jit jit.cpp)
    target_link_libraries(jit PRIVATE Lanewise::Lanewise)
endif()
