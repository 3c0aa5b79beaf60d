# The reader is built with the runtime.
target_sources(lanewise_compiler PRIVATE table_writer.cpp)
