target_sources(lanewise_compiler PRIVATE
    lane_limits.cpp
    named_devices.cpp
    options.cpp
    profile.cpp)
