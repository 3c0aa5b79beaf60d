target_sources(lanewise_tests PRIVATE
    driver_test.cpp
    inspect_test.cpp
    large_kernels_test.cpp
    options_test.cpp
    verifiers_test.cpp)
