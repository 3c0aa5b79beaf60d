target_sources(lanewise PRIVATE
    api_features.cpp
    arguments_as_words.cpp
    atomics.cpp
    check_spelled.cpp
    fence_strict_floats.cpp
    missing_types.cpp
    remove_predicates.cpp
    report_failures.cpp
    retype_memory.cpp
    spell_operations.cpp
    spell_statements.cpp
    spell_vectors.cpp
    wrap_signed_overflow.cpp)
