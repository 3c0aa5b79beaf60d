# A program that uses all of the runtime, for the tests to build with many toolchains.
cmake_minimum_required(VERSION 3.28)
project(tour CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(Lanewise REQUIRED)
endif()

add_lanewise_generator(tour_generators SOURCES generators.cpp)
add_halide_runtime(tour_runtime TARGETS cmake)
set(shared FROM tour_generators USE_RUNTIME tour_runtime)
add_lanewise_library(smooth ${shared} TARGETS cmake-vulkan cmake)
add_lanewise_library(weigh ${shared} TARGETS cmake-vulkan)

add_library(tour_steps OBJECT tour.cpp ../../support/application.cpp)
target_compile_features(tour_steps PRIVATE cxx_std_17)
target_include_directories(tour_steps PRIVATE ../..)
target_include_directories(tour_steps SYSTEM PRIVATE ${LANEWISE_KHRONOS_DIR})
target_link_libraries(tour_steps PUBLIC smooth weigh ${CMAKE_DL_LIBS})

add_executable(tour)
target_link_libraries(tour PRIVATE tour_steps)

# The runtime looks for Halide's Vulkan hook through weak symbols, and each linker has its own idea
# of those. These two programs take a runtime of Halide's that has no Vulkan.
add_halide_runtime(tour_plain_runtime TARGETS cmake)
add_executable(tour_plain)
add_executable(tour_with_override override.cpp)
foreach(program IN ITEMS tour_plain tour_with_override)
    target_link_libraries(${program} PRIVATE tour_plain_runtime tour_steps)
endforeach()
