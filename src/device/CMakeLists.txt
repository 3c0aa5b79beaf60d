target_sources(lanewise_compiler PRIVATE
    lane_limits.cpp
    options.cpp
    profile.cpp)
