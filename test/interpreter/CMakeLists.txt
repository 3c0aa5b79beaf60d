add_library(lanewise_interpreter STATIC arithmetic.cpp calls.cpp evaluator.cpp interpreter.cpp
                                        memory.cpp subgroups.cpp value.cpp)
target_include_directories(lanewise_interpreter PUBLIC .. ${PROJECT_SOURCE_DIR}/include
                                                       ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise_interpreter PUBLIC Halide::Halide fmt::fmt-header-only)
# Fuzzers spend their time here.
target_compile_options(lanewise_interpreter PRIVATE -O1)
lanewise_unity_by_folder(lanewise_interpreter)

target_link_libraries(lanewise_tests PRIVATE lanewise_interpreter)
target_sources(lanewise_tests PRIVATE interpreter_test.cpp)
