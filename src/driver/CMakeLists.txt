target_sources(lanewise PRIVATE
    compile_pipeline.cpp
    enable.cpp
    jit.cpp
    pass_list.cpp
    pass_runner.cpp passes.cpp)
