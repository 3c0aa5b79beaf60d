target_sources(lanewise_tests PRIVATE
    masked_lanes_test.cpp
    optimize_test.cpp
    reordering_test.cpp)
