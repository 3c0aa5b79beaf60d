target_sources(lanewise_tests PRIVATE
    extrema_fuzz_test.cpp
    findings_test.cpp
    fuzzer.cpp
    images.cpp
    int64_fuzz_test.cpp
    interpreted_kernels.cpp
    ir_fuzz_test.cpp
    ir_to_cpp.cpp
    pipeline_fuzz_test.cpp
    random_algorithm.cpp
    random_autoschedule.cpp
    random_expression.cpp
    random_ir.cpp
    random_schedule.cpp
    script.cpp)
