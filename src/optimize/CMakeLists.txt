target_sources(lanewise PRIVATE compute_in_words.cpp delay_stores.cpp packed_lanes.cpp)
