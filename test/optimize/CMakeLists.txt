target_sources(lanewise_tests PRIVATE optimize_test.cpp)
