target_sources(lanewise_tests PRIVATE
    floats_test.cpp
    integers_test.cpp
    operations_test.cpp
    pointwise.cpp)
