find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)

target_sources(lanewise PRIVATE capabilities.cpp emit_spirv.cpp function_builder.cpp
                                module_builder.cpp operations.cpp resources.cpp validate.cpp)
target_link_libraries(lanewise PRIVATE SPIRV-Headers::SPIRV-Headers SPIRV-Tools-static)
# Drivers and layers have their own SPIRV-Tools, which must not bind to this one.
target_link_options(lanewise PRIVATE LINKER:--exclude-libs,libSPIRV-Tools.a)
