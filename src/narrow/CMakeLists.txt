target_sources(lanewise_compiler PRIVATE
    prefers_16_bits.cpp
    widen_narrow_types.cpp
    widened.cpp)
