target_sources(lanewise PRIVATE jit.cpp)
