target_sources(lanewise_tests PRIVATE compile_metal.cpp metal_test.cpp run_metal.cpp
                                      stand_in_test.cpp)
