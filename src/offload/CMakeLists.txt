target_sources(lanewise PRIVATE bind_arguments.cpp check_supported.cpp host_facts.cpp offloader.cpp
                                table_writer.cpp truncate_indices.cpp)
