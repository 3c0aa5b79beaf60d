target_sources(lanewise PRIVATE
    coalesce_wide_threads.cpp
    compute_in_words.cpp
    delay_stores.cpp
    packed_lanes.cpp
    polynomials.cpp
    reuse_loads.cpp
    use_dot_products.cpp)
