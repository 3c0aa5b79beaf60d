target_sources(lanewise_tests PRIVATE
    choose_width_test.cpp
    same_results_test.cpp
    schedules.cpp)
