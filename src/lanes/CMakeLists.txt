target_sources(lanewise_compiler PRIVATE
    exchanges.cpp
    lower_lanes.cpp
    number_by_subgroup.cpp
    reduce_across_lanes.cpp
    register_tiles.cpp
    stripes.cpp
    synchronize_lanes.cpp)
