target_sources(lanewise PRIVATE
    check_supported.cpp
    halide_lowering.cpp
    mend_schedule.cpp
    pipeline_settings.cpp
    private_funcs.cpp
    shared_overlays.cpp
    suspects.cpp
    thread_slices.cpp)
