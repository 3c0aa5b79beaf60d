# It reads the audit's analysis, and the audit knows nothing of it.
find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)

add_library(lanewise_repair OBJECT
    barriers.cpp call_graph.cpp components.cpp editor.cpp guards.cpp indices.cpp parking.cpp
    read_tree.cpp repair.cpp repair_file.cpp scopes.cpp source_lines.cpp steering.cpp tree.cpp
    values.cpp write_file.cpp write_tree.cpp)
lanewise_spirv_library(lanewise_repair)
