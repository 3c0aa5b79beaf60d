target_sources(lanewise_tests PRIVATE
    checks_test.cpp
    control_test.cpp
    print_test.cpp
    random_kernel.cpp)
