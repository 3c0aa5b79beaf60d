target_sources(lanewise_compiler PRIVATE
    widen_narrow_types.cpp
    widened.cpp)
