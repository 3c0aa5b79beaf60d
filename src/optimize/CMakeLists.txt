target_sources(lanewise_compiler PRIVATE
    accumulate_in_registers.cpp
    coalesce_wide_threads.cpp
    compute_in_words.cpp
    delay_stores.cpp
    forward_stores.cpp
    lane_loop.cpp
    load_ahead.cpp
    loop_over_large_angles.cpp
    loop_over_masked_lanes.cpp
    packed_lanes.cpp
    polynomials.cpp
    remove_needless_barriers.cpp
    reuse_loads.cpp
    use_dot_products.cpp)
