target_sources(lanewise_compiler PRIVATE
    adapt_operations.cpp
    adapt_statements.cpp
    adapt_vectors.cpp
    fence_strict_floats.cpp
    remove_predicates.cpp
    report_failures.cpp
    retype_memory.cpp
    verify_adapted.cpp
    widen_arguments.cpp
    wrap_signed_overflow.cpp)
