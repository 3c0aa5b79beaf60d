target_sources(lanewise PRIVATE bindings.cpp expressions.cpp intrinsics.cpp kernel.cpp)
