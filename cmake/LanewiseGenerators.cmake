# add_lanewise_generator and add_lanewise_library. They are macros so that the variables that
# Halide's functions set for their caller reach the user.
include_guard(GLOBAL)

# Takes the arguments of add_halide_generator.
macro(add_lanewise_generator target)
    add_halide_generator(${target} ${ARGN})
    _lanewise_adopt_generator(${target})
endmacro()

# Takes the arguments of add_halide_library.
macro(add_lanewise_library target)
    _lanewise_check_generator(${target} ${ARGN})
    _lanewise_name_vulkan_version(_lanewise_version ${ARGN})
    add_halide_library(${target} ${ARGN} ${_lanewise_version})
    target_link_libraries(${target} INTERFACE Lanewise::Runtime)
endmacro()

function(_lanewise_adopt_generator target)
    if(NOT TARGET ${target})
        return()  # A cross build imported it from the host's build.
    endif()
    set_property(TARGET ${target} PROPERTY LANEWISE_GENERATOR TRUE)
    set_property(TARGET ${target} APPEND PROPERTY EXPORT_PROPERTIES LANEWISE_GENERATOR)

    get_property(script TARGET ${target} PROPERTY Halide_PYTHON_GENERATOR_SOURCE)
    if(script)
        _lanewise_adopt_python_generator(${target} "${script}")
        return()
    endif()
    get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
    list(TRANSFORM libraries REPLACE "^Halide::Generator$" Lanewise::Generator)
    set_property(TARGET ${target} PROPERTY LINK_LIBRARIES ${libraries})
endfunction()

# Halide runs one script with the generator's arguments, so it is given one that runs the user's.
function(_lanewise_adopt_python_generator target script)
    execute_process(COMMAND "${Python_EXECUTABLE}" -c "import lanewise"
                    RESULT_VARIABLE failed ERROR_VARIABLE reason)
    if(failed)
        message(FATAL_ERROR
                "The Python generator ${target} needs the lanewise package in "
                "'${Python_EXECUTABLE}'. Install it there, or set Python_EXECUTABLE.\n${reason}")
    endif()
    set(launcher "${CMAKE_CURRENT_BINARY_DIR}/${target}.lanewise.py")
    string(HEX "${script}" script_hex)  # A path may hold quotes and backslashes.
    file(CONFIGURE OUTPUT "${launcher}.in" @ONLY CONTENT [[
import os
import sys

from lanewise.generate import run

run(os.fsdecode(bytes.fromhex("@script_hex@")), sys.argv[1:])
]])
    # Libraries depend on the launcher alone, so a change to the script has to renew it.
    add_custom_command(OUTPUT "${launcher}"
                       COMMAND "${CMAKE_COMMAND}" -E copy "${launcher}.in" "${launcher}"
                       DEPENDS "${launcher}.in" "${script}"
                       VERBATIM)
    target_sources(${target} PRIVATE "${launcher}")
    set_property(TARGET ${target} PROPERTY Halide_PYTHON_GENERATOR_SOURCE "${launcher}")
endfunction()

# For a target with "host" and "vulkan" but no version, Halide asks the build machine's driver for
# one, and aborts if there is none. Sets RESULT to the arguments that name the lowest version.
function(_lanewise_name_vulkan_version result)
    set(words ${ARGN})
    if(NOT "TARGETS" IN_LIST words)
        list(APPEND words ${Halide_TARGET})
    endif()
    list(JOIN words "-" words)
    if("-${words}-" MATCHES "-vulkan-" AND NOT "-${words}" MATCHES "-vk_v1[0-9]")
        set(${result} FEATURES vk_v10 PARENT_SCOPE)
    else()
        set(${result} "" PARENT_SCOPE)
    endif()
endfunction()

function(_lanewise_check_generator library)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" FROM "")
    foreach(generator IN ITEMS "${arg_FROM}" "${PROJECT_NAME}::halide_generators::${arg_FROM}")
        if(TARGET "${generator}")
            get_property(adopted TARGET ${generator} PROPERTY LANEWISE_GENERATOR)
            if(NOT adopted)
                message(FATAL_ERROR
                        "add_lanewise_library(${library}): the generator ${arg_FROM} would bypass "
                        "Lanewise. Make it with add_lanewise_generator.")
            endif()
            return()
        endif()
    endforeach()
endfunction()
