target_sources(lanewise_compiler PRIVATE
    extract_lanes.cpp
    guard_lets.cpp
    legalize_vectors.cpp
    shuffle_plan.cpp
    split_vector.cpp
    verify_legal.cpp)
