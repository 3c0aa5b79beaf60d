target_sources(lanewise_tests PRIVATE directives_test.cpp lowering_test.cpp schedules_test.cpp)
