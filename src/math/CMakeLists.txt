target_sources(lanewise_compiler PRIVATE
    angle_reduction.cpp
    device_functions.cpp
    exponential.cpp
    float_division.cpp
    math_functions.cpp
    real.cpp
    small_float_bits.cpp
    trigonometric.cpp)
