target_sources(lanewise_tests PRIVATE
    atomics_test.cpp
    combine_atomics_test.cpp
    contention_test.cpp)
