target_sources(lanewise PRIVATE
    check_legal.cpp
    extract_lanes.cpp
    guard_lets.cpp
    legalize_vectors.cpp
    shuffle_plan.cpp
    split_vector.cpp)
