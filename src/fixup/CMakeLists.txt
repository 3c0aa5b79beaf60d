target_sources(lanewise PRIVATE check_printable.cpp compare_int64_unsigned.cpp constant_lanes.cpp
                                expand_ramps.cpp strengthen_barriers.cpp
                                subtract_negative_multiples.cpp use_integer_abs.cpp)
