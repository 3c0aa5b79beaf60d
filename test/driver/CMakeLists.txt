target_sources(lanewise_tests PRIVATE driver_test.cpp)
