find_package(Vulkan REQUIRED)
add_executable(run_shader run_shader.cpp)
target_link_libraries(run_shader PRIVATE Vulkan::Vulkan)
