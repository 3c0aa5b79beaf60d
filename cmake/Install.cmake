include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Lanewise)
set(libraries lanewise lanewise_runtime)

get_target_property(halide_library Halide::Halide LOCATION)
cmake_path(GET halide_library PARENT_PATH halide_library_dir)

set_target_properties(lanewise PROPERTIES EXPORT_NAME Lanewise INSTALL_RPATH ${halide_library_dir})

add_custom_target(lanewise_installables)
add_dependencies(lanewise_installables ${libraries})

install(TARGETS ${libraries} EXPORT LanewiseTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE OPTIONAL)
install(EXPORT LanewiseTargets NAMESPACE Lanewise:: DESTINATION ${package_dir})

configure_file(cmake/LanewiseConfig.cmake.in package/LanewiseConfig.cmake @ONLY)
write_basic_package_version_file(package/LanewiseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
