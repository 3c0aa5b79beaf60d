target_sources(lanewise_compiler PRIVATE
    angle_reduction.cpp
    exponential.cpp
    float_division.cpp
    math_functions.cpp
    real.cpp
    trigonometric.cpp)
