target_sources(lanewise_compiler PRIVATE
    argument_names.cpp
    bind_arguments.cpp
    host_facts.cpp
    index_terms.cpp
    offloader.cpp
    stand_ins.cpp
    truncate_indices.cpp)
