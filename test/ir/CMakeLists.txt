target_sources(lanewise_tests PRIVATE
    expressions_test.cpp
    ranges_test.cpp)
