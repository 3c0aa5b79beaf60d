target_sources(lanewise_compiler PRIVATE
    choose_width.cpp
    find_obstacle.cpp
    interleave_stores.cpp
    lane_pattern.cpp
    steady_state.cpp
    thread_grid.cpp
    typical_values.cpp
    unroll_sliding_loops.cpp
    vectorize_threads.cpp
    widen_threads.cpp)
