target_sources(lanewise_compiler PRIVATE
    atomic_update.cpp
    combine_atomics.cpp
    contention.cpp
    float_atomics.cpp
    lower_atomics.cpp
    printed_atomics.cpp
    race_free.cpp
    remove_mutexes.cpp
    scalarize_atomics.cpp)
