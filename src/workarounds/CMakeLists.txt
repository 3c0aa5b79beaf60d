target_sources(lanewise_compiler PRIVATE
    avoid_opaque_calls.cpp
    compare_int64_unsigned.cpp
    expand_float64_rounding.cpp
    hide_dividends.cpp
    hide_float16_roundings.cpp
    hide_int64_addends.cpp
    hide_int64_factors.cpp
    hide_negations.cpp
    subtract_negative_multiples.cpp)
