# Sets lanewise_runtime_link_options to what a program that holds the runtime needs.
set(lanewise_runtime_link_options "")

if(MINGW AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Halide's objects probe the stack by the name that MSVC has for that.
    list(APPEND lanewise_runtime_link_options LINKER:--defsym,__chkstk=___chkstk_ms)
endif()

# Apple's linker wants to be told of each weak reference that may stay undefined. zig's does not.
if(APPLE)
    include(CheckLinkerFlag)
    check_linker_flag(CXX LINKER:-U,_lanewise LANEWISE_LINKER_TAKES_U)
endif()
if(LANEWISE_LINKER_TAKES_U)
    foreach(symbol IN ITEMS halide_vulkan_acquire_context halide_vulkan_release_context
                            halide_vulkan_is_initialized
                            _ZN6Halide7Runtime8Internal6Vulkan11thread_lockE)
        list(APPEND lanewise_runtime_link_options LINKER:-U,_${symbol})
    endforeach()
endif()
