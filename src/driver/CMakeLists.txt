target_sources(lanewise_compiler PRIVATE
    compile_pipeline.cpp
    device_limits.cpp
    enable.cpp
    generator_driver.cpp
    generator_hook.cpp
    kernel_report.cpp
    metal_backend.cpp
    optional_features.cpp
    pass_lists.cpp
    pass_runner.cpp
    prepare_kernel.cpp
    public_passes.cpp
    schedule_facts.cpp
    summary.cpp)

if(LANEWISE_VULKAN)
    target_sources(lanewise_compiler PRIVATE devices.cpp jit.cpp vulkan_backend.cpp)
else()
    target_sources(lanewise_compiler PRIVATE without_vulkan.cpp)
endif()

add_library(lanewise_generator_main STATIC generator_main.cpp)
add_library(Lanewise::GeneratorMain ALIAS lanewise_generator_main)
set_target_properties(lanewise_generator_main PROPERTIES
    EXPORT_NAME GeneratorMain OUTPUT_NAME lanewise_generator)
target_link_libraries(lanewise_generator_main PUBLIC Lanewise::Lanewise)

# Linked whole, so that a second main is an error and never the one that runs.
add_library(lanewise_generator INTERFACE)
add_library(Lanewise::Generator ALIAS lanewise_generator)
set_target_properties(lanewise_generator PROPERTIES EXPORT_NAME Generator)
target_link_libraries(lanewise_generator
    INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,Lanewise::GeneratorMain>)
