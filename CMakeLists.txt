cmake_minimum_required(VERSION 3.28)
project(Lanewise VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)

find_package(Halide 21.0.0 EXACT REQUIRED)
find_package(fmt REQUIRED)

add_subdirectory(src)
include(cmake/Install.cmake)

option(LANEWISE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
if(LANEWISE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(test)
endif()
