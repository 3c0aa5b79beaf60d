# A library of its own, so that it builds without Halide and can be fuzzed alone.
find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)

function(lanewise_spirv_library target)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ..)
    target_link_libraries(${target}
        PRIVATE fmt::fmt-header-only SPIRV-Headers::SPIRV-Headers SPIRV-Tools-static)
    target_compile_definitions(${target} PRIVATE SPV_ENABLE_UTILITY_CODE)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
    set_target_properties(${target} PROPERTIES
        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    lanewise_unity_by_folder(${target})
endfunction()

add_library(lanewise_audit OBJECT
    accesses.cpp affine.cpp analyze.cpp audit.cpp blocks.cpp constants.cpp decode.cpp describe.cpp
    downgrade.cpp flow.cpp function.cpp graph.cpp hazards.cpp instruction.cpp lattice.cpp lower.cpp
    memory.cpp module.cpp read_file.cpp side_effects.cpp slots.cpp specialize.cpp
    subgroup_votes.cpp trace.cpp types.cpp validate.cpp values.cpp)
lanewise_spirv_library(lanewise_audit)
