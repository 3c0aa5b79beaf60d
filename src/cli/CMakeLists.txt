add_executable(lanewise_cli cmake_dir.cpp)
set_target_properties(lanewise_cli PROPERTIES OUTPUT_NAME lanewise)
target_compile_definitions(lanewise_cli PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
target_include_directories(lanewise_cli PRIVATE ..)
file(RELATIVE_PATH package_from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/Lanewise)
target_compile_definitions(lanewise_cli
                           PRIVATE LANEWISE_PACKAGE_FROM_PROGRAM="${package_from_program}")

if(NOT LANEWISE_VULKAN)
    target_sources(lanewise_cli PRIVATE without_vulkan.cpp)
    return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
target_sources(lanewise_cli PRIVATE
    audit.cpp baseline.cpp devices.cpp host_values.cpp json_file.cpp main.cpp paths.cpp project.cpp
    repair.cpp reports.cpp sarif.cpp)
# It has its own copy of the audit, the repair and the runtime, so that it needs no libHalide.
target_link_libraries(lanewise_cli PRIVATE lanewise_audit lanewise_repair lanewise_runtime_core
                                           CLI11::CLI11 nlohmann_json::nlohmann_json
                                           fmt::fmt-header-only)
target_link_options(lanewise_cli PRIVATE LINKER:--exclude-libs,libSPIRV-Tools.a)

# Optimizing CLI11 and the JSON library takes longer than it could ever save.
target_compile_options(lanewise_cli PRIVATE -O0)
lanewise_unity_by_folder(lanewise_cli)
