target_sources(lanewise PRIVATE
    access_log.cpp
    access_plan.cpp
    addresses.cpp
    array_access.cpp
    check_memory.cpp
    layout.cpp
    low_bits.cpp
    lower_memory.cpp
    variants.cpp)
