target_sources(lanewise_tests PRIVATE
    emit_spirv_test.cpp
    validate_test.cpp
    value_numbering_test.cpp)

find_package(SPIRV-Headers REQUIRED)
target_link_libraries(lanewise_tests PRIVATE SPIRV-Headers::SPIRV-Headers)

find_program(LANEWISE_SPIRV_VAL spirv-val REQUIRED)
file(CONFIGURE OUTPUT generated/spirv/paths.h @ONLY CONTENT [[
constexpr char current_validator[] = R"(@LANEWISE_SPIRV_VAL@)";
]])
target_include_directories(lanewise_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
