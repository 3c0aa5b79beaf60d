# The fuzzer needs Clang: `make fuzz-audit`. Elsewhere its source only gets a command to lint with.
add_executable(fuzz_audit EXCLUDE_FROM_ALL fuzz_audit.cpp)
target_link_libraries(fuzz_audit PRIVATE lanewise_audit lanewise_repair)
# A shared ASan must load first, and Clang links the C++ library for libFuzzer ahead of it.
target_link_options(fuzz_audit PRIVATE -fsanitize=fuzzer -static-libsan)
