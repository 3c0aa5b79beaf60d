target_sources(lanewise_tests PRIVATE
    accumulate_test.cpp
    barriers_test.cpp
    load_ahead_test.cpp
    masked_lanes_test.cpp
    optimize_test.cpp
    reordering_test.cpp)
