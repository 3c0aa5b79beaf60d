target_sources(lanewise_compiler PRIVATE
    bit_operations.cpp
    fixed_point.cpp
    halide_intrinsics.cpp
    integer_division.cpp
    lerp.cpp
    lower_arithmetic.cpp
    native_float16.cpp
    remove_prefetches.cpp
    small_floats.cpp
    verify_lowered.cpp)
