target_sources(lanewise PRIVATE
    bindings.cpp
    dead_lets.cpp
    expressions.cpp
    intrinsics.cpp
    kernel.cpp
    kernel_memory.cpp
    lane_limits.cpp
    mutator.cpp
    nodes.cpp
    reductions.cpp
    reinterpret.cpp
    scalarize_atomics.cpp
    statements.cpp)
