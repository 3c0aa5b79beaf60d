target_sources(lanewise_compiler PRIVATE
    checks_to_traps.cpp
    control_passes.cpp
    control_statements.cpp
    early_exits.cpp
    exit_log.cpp
    guard_early_exits.cpp
    lower_traps.cpp
    print_log.cpp
    refuse_printing.cpp
    repair_barriers.cpp
    status.cpp
    strengthen_barriers.cpp
    thread_body.cpp
    trip_bounds.cpp
    uniformity.cpp
    verify_control.cpp
    votes.cpp)
