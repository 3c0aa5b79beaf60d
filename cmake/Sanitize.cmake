# Builds everything with the sanitizers that LANEWISE_SANITIZE names. `make sanitize` sets their
# options and runs the tests.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "LANEWISE_SANITIZE needs Clang. Set CMAKE_CXX_COMPILER to clang++.")
endif()

add_compile_options(-fsanitize=${LANEWISE_SANITIZE} -fno-sanitize-recover=all -gline-tables-only)
add_link_options(-fsanitize=${LANEWISE_SANITIZE})

if(LANEWISE_SANITIZE MATCHES "address")
    # Python is not built with it, so it preloads the library, and its children must use the same.
    execute_process(
        COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
        OUTPUT_VARIABLE asan_library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    cmake_path(GET asan_library PARENT_PATH asan_folder)
    add_link_options(-shared-libasan LINKER:-rpath,${asan_folder})
    # The interpreter frees little at exit. ASan finds __cxa_throw only if it is loaded from the start.
    set(LANEWISE_PYTHON_ENVIRONMENT
        LD_PRELOAD=${asan_library}:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0)
endif()
