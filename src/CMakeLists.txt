add_library(lanewise SHARED)
add_library(Lanewise::Lanewise ALIAS lanewise)
target_include_directories(lanewise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(lanewise PUBLIC Halide::Halide PRIVATE fmt::fmt-header-only)
target_precompile_headers(lanewise PRIVATE <Halide.h> <fmt/format.h> <fmt/ostream.h>)

add_subdirectory(ir)
add_subdirectory(legalize)
