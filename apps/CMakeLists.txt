add_subdirectory(demo)
add_subdirectory(matmul)

# The tests build it outside the tree, against the wheel. It is here for `make lint`.
add_subdirectory(camera EXCLUDE_FROM_ALL)
set_target_properties(develop_generator PROPERTIES NO_SYSTEM_FROM_IMPORTED OFF)
