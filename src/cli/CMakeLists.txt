find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(lanewise_cli audit.cpp cmake_dir.cpp devices.cpp main.cpp)
set_target_properties(lanewise_cli PROPERTIES OUTPUT_NAME lanewise)
target_compile_definitions(lanewise_cli PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
target_include_directories(lanewise_cli PRIVATE ..)
target_link_libraries(lanewise_cli
    PRIVATE Lanewise::Lanewise CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

# Optimizing CLI11 and the JSON library takes longer than it could ever save.
set_source_files_properties(audit.cpp main.cpp PROPERTIES COMPILE_OPTIONS -O0)
