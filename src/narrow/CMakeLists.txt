target_sources(lanewise PRIVATE widen_narrow_types.cpp widened.cpp)
