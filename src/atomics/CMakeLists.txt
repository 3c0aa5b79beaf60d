target_sources(lanewise_compiler PRIVATE
    contention.cpp
    lower_atomics.cpp
    printed_atomics.cpp
    race_free.cpp
    remove_mutexes.cpp
    scalarize_atomics.cpp)
