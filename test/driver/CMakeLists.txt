target_sources(lanewise_tests PRIVATE
    device_limits_test.cpp
    driver_test.cpp
    inspect_test.cpp
    large_kernels_test.cpp
    options_test.cpp
    verifiers_test.cpp)
