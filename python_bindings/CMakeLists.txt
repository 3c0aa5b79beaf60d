find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 REQUIRED HINTS ${Python_SITELIB})

# The folder python/ of the build tree can go on PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/lanewise)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lanewise lanewise/*.py)
foreach(source IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lanewise/${source} ${package}/${source} SYMBOLIC)
endforeach()

pybind11_add_module(lanewise_python NO_EXTRAS audit.cpp halide_casters.cpp kernel_caster.cpp
                                              module.cpp)
set_target_properties(lanewise_python PROPERTIES
    OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_options(lanewise_python PRIVATE -O0)  # It only forwards calls.
target_include_directories(lanewise_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise_python PRIVATE Lanewise::Lanewise)
lanewise_unity_by_folder(lanewise_python)
