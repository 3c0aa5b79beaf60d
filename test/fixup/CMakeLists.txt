target_sources(lanewise_tests PRIVATE fixup_test.cpp)
