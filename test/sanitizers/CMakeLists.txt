add_library(keep_libraries OBJECT keep_libraries.cpp)

if(LANEWISE_SANITIZE MATCHES "address")
    target_link_libraries(lanewise_runtime_tests PRIVATE keep_libraries)
    target_link_libraries(lanewise_validation_test PRIVATE keep_libraries)
endif()
