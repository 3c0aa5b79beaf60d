find_package(Python REQUIRED COMPONENTS Interpreter)

target_sources(lanewise_tests PRIVATE api_pipeline.cpp apis_test.cpp drivers.cpp drivers_test.cpp
                                      passes_test.cpp refusals_test.cpp stand_in_device.cpp)
file(CONFIGURE OUTPUT generated/printers/paths.h @ONLY CONTENT [[
#pragma once
constexpr char python_interpreter[] = R"(@Python_EXECUTABLE@)";
constexpr char printer_tests_folder[] = R"(@CMAKE_CURRENT_SOURCE_DIR@)";
]])
target_include_directories(lanewise_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(lanewise_tests PRIVATE ${CMAKE_DL_LIBS})
