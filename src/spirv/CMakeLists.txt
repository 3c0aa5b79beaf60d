target_sources(lanewise_compiler PRIVATE expand_ramps.cpp verify_printable.cpp)
if(NOT LANEWISE_VULKAN)
    return()
endif()

find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)

target_sources(lanewise_compiler PRIVATE
    capabilities.cpp dead_code.cpp emit_spirv.cpp function_builder.cpp known_cells.cpp
    matrices.cpp
    module_builder.cpp operations.cpp resources.cpp validate.cpp value_table.cpp)
target_link_libraries(lanewise_compiler PRIVATE SPIRV-Headers::SPIRV-Headers SPIRV-Tools-static)
