# Adds each GoogleTest suite of `program` to CTest. The suite's name says where it runs:
#
#   Vulkan      on lavapipe and SwiftShader
#   WideTypes   not on SwiftShader, which lacks float16 and the 64-bit types
#   Float16     once more on lavapipe, with the variants that compute in native float16
#   Bindings    once more on lavapipe, where a binding then holds at most 64 KiB
#   Apis        on what Linux has for the other device APIs
#   Slow        only in `make test-all`
#
# Any other suite needs no device.
cmake_policy(VERSION 3.28)

function(add_suite name suite label)
    add_test(${name} ${program} --gtest_brief=1 --gtest_filter=${suite}.*)
    if(suite MATCHES "Slow")
        list(APPEND label slow)
    endif()
    set_tests_properties(${name} PROPERTIES LABELS "${label}" ENVIRONMENT "${ARGN}")
endfunction()

function(add_driver_suite suite driver)
    add_suite(${suite}.${driver} ${suite} ${driver}
              VK_DRIVER_FILES=${${driver}_icd} LANEWISE_TEST_DRIVER=${driver} ${ARGN})
endfunction()

execute_process(COMMAND ${program} --gtest_list_tests OUTPUT_VARIABLE listing
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n[A-Za-z0-9/]+\\." suites "\n${listing}")
list(TRANSFORM suites REPLACE "[\n.]" "")

foreach(suite IN LISTS suites)
    if(suite MATCHES "Vulkan")
        add_driver_suite(${suite} lavapipe)
        if(NOT suite MATCHES "WideTypes")
            add_driver_suite(${suite} swiftshader)
        endif()
        if(suite MATCHES "Float16")
            add_suite(${suite}.native ${suite} lavapipe VK_DRIVER_FILES=${lavapipe_icd}
                      LANEWISE_TEST_DRIVER=lavapipe VK_LAYER_PATH=${layer_path}
                      TEST_LAYER_EXACT_FLOAT16=1)
        endif()
        if(suite MATCHES "Bindings")
            add_suite(${suite}.small ${suite} lavapipe VK_DRIVER_FILES=${lavapipe_icd}
                      LANEWISE_TEST_DRIVER=lavapipe VK_LAYER_PATH=${layer_path}
                      TEST_LAYER_BINDING_BYTES=65536)
        endif()
    elseif(suite MATCHES "Apis")
        # wgpu runs on lavapipe. PoCL would keep its compiled kernels in the home folder. It leaks,
        # and so does Halide's OpenCL runtime, whose frames have no names to suppress under JIT.
        add_driver_suite(${suite} lavapipe HL_OCL_PLATFORM_NAME=Portable
                         POCL_CACHE_DIR=${pocl_cache} ASAN_OPTIONS=detect_leaks=0)
    else()
        add_suite(${suite} ${suite} no_device)
    endif()
endforeach()
