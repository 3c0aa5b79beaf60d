target_sources(lanewise_compiler PRIVATE
    literals.cpp
    metal_offloader.cpp
    operations.cpp
    print_metal.cpp
    signature.cpp
    source_writer.cpp)
