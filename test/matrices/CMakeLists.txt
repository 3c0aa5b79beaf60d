target_sources(lanewise_tests PRIVATE
    matrices_test.cpp
    subgroup_plan_test.cpp)
