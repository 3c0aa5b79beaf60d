# A project of its own, which can be copied anywhere:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH="$(lanewise cmake-dir)" && cmake --build build
cmake_minimum_required(VERSION 3.28)
project(viewer CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(Lanewise REQUIRED)
endif()
find_package(glfw3 3.3 REQUIRED)
find_package(Vulkan REQUIRED)

add_lanewise_generator(enhance_generator SOURCES enhance_generator.cpp)
add_lanewise_library(enhance FROM enhance_generator FEATURES vulkan)
add_lanewise_library(enhance_on_cpu FROM enhance_generator GENERATOR enhance
                     USE_RUNTIME enhance.runtime)

add_executable(viewer gpu.cpp main.cpp picture.cpp screen.cpp)
target_compile_features(viewer PRIVATE cxx_std_17)
target_link_libraries(viewer PRIVATE enhance enhance_on_cpu glfw Vulkan::Vulkan)
