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

add_executable(tour tour.cpp ../../support/application.cpp)
target_compile_features(tour PRIVATE cxx_std_17)
target_include_directories(tour PRIVATE ../..)
target_include_directories(tour SYSTEM PRIVATE ${LANEWISE_KHRONOS_DIR})
target_link_libraries(tour PRIVATE smooth weigh ${CMAKE_DL_LIBS})
