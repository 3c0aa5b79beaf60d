target_sources(
    lanewise
    PRIVATE check_control.cpp
            checks_to_traps.cpp
            control_passes.cpp
            departures.cpp
            exit_log.cpp
            features.cpp
            guard_departures.cpp
            lower_traps.cpp
            refuse_printing.cpp
            repair_barriers.cpp
            statements.cpp
            status.cpp
            thread_body.cpp
            trip_bounds.cpp
            uniformity.cpp
            votes.cpp)
