# A library of its own, so that it builds without Halide and can be fuzzed alone.
find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)

add_library(lanewise_audit OBJECT
    accesses.cpp audit.cpp blocks.cpp constants.cpp describe.cpp lattice.cpp flow.cpp function.cpp
    graph.cpp hazards.cpp lower.cpp memory.cpp module.cpp slots.cpp specialize.cpp trace.cpp
    types.cpp validate.cpp values.cpp)
target_include_directories(lanewise_audit PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ..)
target_link_libraries(lanewise_audit
    PRIVATE fmt::fmt-header-only SPIRV-Headers::SPIRV-Headers SPIRV-Tools-static)
target_compile_options(lanewise_audit PRIVATE $<$<CONFIG:Release>:-O2>)
set_target_properties(lanewise_audit PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
lanewise_unity_by_folder(lanewise_audit)
