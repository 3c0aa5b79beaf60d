target_sources(lanewise_tests PRIVATE
    driver_faults_test.cpp
    workarounds_test.cpp)
