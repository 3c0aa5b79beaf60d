# A project of its own, which can be copied anywhere:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH="$(lanewise cmake-dir)" && cmake --build build
cmake_minimum_required(VERSION 3.28)
project(camera CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(Lanewise REQUIRED)
endif()

add_lanewise_generator(develop_generator SOURCES develop_generator.cpp)
add_lanewise_library(develop FROM develop_generator FEATURES vulkan)
add_lanewise_library(develop_on_cpu FROM develop_generator GENERATOR develop
                     USE_RUNTIME develop.runtime)

add_executable(camera main.cpp)
target_compile_features(camera PRIVATE cxx_std_17)
target_compile_definitions(camera PRIVATE HALIDE_NO_JPEG HALIDE_NO_PNG)
target_link_libraries(camera PRIVATE develop develop_on_cpu Halide::Tools)
