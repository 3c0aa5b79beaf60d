add_executable(lanewise_cli cmake_dir.cpp)
set_target_properties(lanewise_cli PROPERTIES OUTPUT_NAME lanewise)
target_compile_definitions(lanewise_cli PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
target_include_directories(lanewise_cli PRIVATE ..)
target_link_libraries(lanewise_cli PRIVATE Lanewise::Lanewise ${CMAKE_DL_LIBS})

if(NOT LANEWISE_VULKAN)
    target_sources(lanewise_cli PRIVATE without_vulkan.cpp)
    return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
target_sources(lanewise_cli PRIVATE audit.cpp devices.cpp main.cpp)
target_link_libraries(lanewise_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

# Optimizing CLI11 and the JSON library takes longer than it could ever save.
set_source_files_properties(audit.cpp main.cpp PROPERTIES COMPILE_OPTIONS -O0)
