target_sources(lanewise_compiler PRIVATE
    blended_tails.cpp
    halide_lowering.cpp
    kernel_size.cpp
    mend_schedule.cpp
    pipeline_settings.cpp
    private_funcs.cpp
    refuse_missing_types.cpp
    refuse_unsupported.cpp
    shared_overlays.cpp
    sink_thread_ids.cpp
    suspects.cpp
    thread_slices.cpp
    typed_allocations.cpp
    unpadded_buffers.cpp)
