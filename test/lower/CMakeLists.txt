target_sources(lanewise_tests PRIVATE
    float_modes_test.cpp
    floats_test.cpp
    integers_test.cpp
    operations_test.cpp
    pointwise.cpp
    small_floats_test.cpp)
