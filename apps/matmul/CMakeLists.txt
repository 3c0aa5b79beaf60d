add_executable(matmul matmul.cpp schedules.cpp)
target_compile_options(matmul PRIVATE -O0)  # Halide makes the code that matters.
target_link_libraries(matmul PRIVATE Lanewise::Lanewise Halide::Tools)
