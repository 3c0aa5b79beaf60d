include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Lanewise)
set(exported lanewise_runtime)
add_custom_target(lanewise_installables)

if(LANEWISE_RUNTIME_ONLY)
    set(halide_package HalideHelpers)
    cmake_path(GET HalideHelpers_DIR PARENT_PATH halide_packages)
else()
    list(APPEND exported lanewise lanewise_generator lanewise_generator_main)
    set(halide_package Halide)
    get_target_property(halide_library Halide::Halide LOCATION)
    cmake_path(GET halide_library PARENT_PATH halide_library_dir)
    set(halide_rpath ${halide_library_dir})
    set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)

    if(SKBUILD)
        # The prefix is site-packages/lanewise. This build's Halide is temporary, and the lasting
        # one will be in site-packages/halide.
        cmake_path(GET halide_library_dir FILENAME libdir)
        set(halide_rpath ${origin}/../../halide/${libdir})
        set(halide_library_dir "\${CMAKE_CURRENT_LIST_DIR}/../../../../halide/${libdir}")
        set_target_properties(lanewise_python PROPERTIES INSTALL_RPATH ${origin}/lib)
        install(TARGETS lanewise_python DESTINATION .)
    endif()

    set(halide_packages ${halide_library_dir}/cmake)
    set_target_properties(lanewise PROPERTIES EXPORT_NAME Lanewise INSTALL_RPATH ${halide_rpath})
    install(TARGETS lanewise_cli)
    add_dependencies(lanewise_installables lanewise_cli)
endif()

add_dependencies(lanewise_installables ${exported})
install(TARGETS ${exported} EXPORT LanewiseTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT LanewiseTargets NAMESPACE Lanewise:: DESTINATION ${package_dir})

set(builds_runtime_for_others FALSE)
if(LANEWISE_VULKAN AND NOT LANEWISE_RUNTIME_ONLY AND NOT CMAKE_CROSSCOMPILING)
    set(builds_runtime_for_others TRUE)
    set(any_pointer_size ARCH_INDEPENDENT)
endif()
file(RELATIVE_PATH runtime_source_from_package ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/Lanewise
     ${CMAKE_INSTALL_FULL_DATADIR}/lanewise/runtime)

configure_file(cmake/LanewiseConfig.cmake.in package/LanewiseConfig.cmake @ONLY)
# A program that was written for one release works with every later one.
write_basic_package_version_file(package/LanewiseConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ${any_pointer_size})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES cmake/LanewiseGenerators.cmake DESTINATION ${package_dir})
