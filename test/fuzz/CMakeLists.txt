target_sources(lanewise_tests PRIVATE fuzzer.cpp ir_fuzz_test.cpp ir_to_cpp.cpp random_ir.cpp)
