target_sources(lanewise_tests PRIVATE offload_test.cpp stand_ins_test.cpp)
