target_sources(lanewise PRIVATE
    check_printable.cpp
    compare_int64_unsigned.cpp
    constant_lanes.cpp
    expand_float64_rounding.cpp
    expand_ramps.cpp
    hide_int64_addends.cpp
    hide_negations.cpp
    opaque_zero.cpp
    strengthen_barriers.cpp
    subtract_negative_multiples.cpp)
