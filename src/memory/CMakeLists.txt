target_sources(lanewise_compiler PRIVATE
    access_log.cpp
    access_plan.cpp
    addresses.cpp
    array_access.cpp
    layout.cpp
    low_bits.cpp
    lower_memory.cpp
    realigned_store.cpp
    variants.cpp
    verify_memory.cpp)
