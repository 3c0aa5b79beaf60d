target_sources(lanewise_tests PRIVATE atomics_test.cpp floats_test.cpp integers_test.cpp operations_test.cpp
                                      pointwise.cpp)
