find_library(STB_LIBRARY stb REQUIRED)

add_executable(demo image.cpp main.cpp sharpen.cpp)
target_compile_options(demo PRIVATE -O1)  # Halide makes the code that matters.
lanewise_unity_by_folder(demo)
target_link_libraries(demo PRIVATE Lanewise::Lanewise Halide::Tools ${STB_LIBRARY})
