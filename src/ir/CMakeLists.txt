target_sources(lanewise PRIVATE
    bindings.cpp
    dead_lets.cpp
    expressions.cpp
    intrinsics.cpp
    kernel.cpp
    kernel_memory.cpp
    kernel_size.cpp
    lane_limits.cpp
    lane_reader.cpp
    mutator.cpp
    nodes.cpp
    reductions.cpp
    reinterpret.cpp
    scalarize_atomics.cpp
    statements.cpp
    text.cpp
    unique_names.cpp)
