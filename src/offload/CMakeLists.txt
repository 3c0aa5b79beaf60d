target_sources(lanewise PRIVATE bind_arguments.cpp host_facts.cpp offloader.cpp stand_ins.cpp
                                table_writer.cpp truncate_indices.cpp word_names.cpp)
