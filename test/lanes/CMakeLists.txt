target_sources(lanewise_tests PRIVATE
    lanes_test.cpp
    reductions_test.cpp
    register_tiles_test.cpp
    stripes_test.cpp)
