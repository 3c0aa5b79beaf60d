add_subdirectory(demo)
add_subdirectory(matmul)

# It needs GLFW, which the other programs don't.
if(LANEWISE_BUILD_VIEWER)
    add_subdirectory(viewer)
    set_target_properties(enhance_generator PROPERTIES NO_SYSTEM_FROM_IMPORTED OFF)
    target_compile_options(enhance_generator PRIVATE -O0)
endif()

# The tests build it outside the tree, against the wheel. It is here for `make lint`.
add_subdirectory(camera EXCLUDE_FROM_ALL)
set_target_properties(develop_generator PROPERTIES NO_SYSTEM_FROM_IMPORTED OFF)
