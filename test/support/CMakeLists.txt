# Linked into a test program, this turns the validation layer on and its messages into failures.
# It also has every module that the program compiles audited.
add_library(lanewise_test_validation OBJECT validation.cpp)
target_include_directories(lanewise_test_validation PUBLIC ..)
target_link_libraries(lanewise_test_validation PUBLIC GTest::gtest)

# An application with a Vulkan device of its own. It takes <lanewise/vulkan.h> from whichever
# runtime the program has.
add_library(lanewise_test_application OBJECT application.cpp)
target_include_directories(lanewise_test_application PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_include_directories(lanewise_test_application SYSTEM PUBLIC ${LANEWISE_KHRONOS_DIR})
target_link_libraries(lanewise_test_application PUBLIC Halide::Runtime ${CMAKE_DL_LIBS})

target_sources(lanewise_tests PRIVATE autoschedulers.cpp pipelines.cpp spirv_text.cpp)
target_link_libraries(lanewise_tests PRIVATE lanewise_test_application lanewise_test_validation)

find_file(LANEWISE_LAVAPIPE_ICD NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
          PATH_SUFFIXES share/vulkan/icd.d DOC "The manifest of Mesa's software Vulkan driver")
set(LANEWISE_SWIFTSHADER_ICD /usr/lib/chromium/vk_swiftshader_icd.json
    CACHE FILEPATH "The manifest of the SwiftShader Vulkan driver")

# Adds the test NAME.DRIVER, whose command sees only that driver: lavapipe or swiftshader.
function(lanewise_add_driver_test name driver)
    string(TOUPPER ${driver} upper)
    add_test(NAME ${name}.${driver} COMMAND ${ARGN})
    set_property(TEST ${name}.${driver} PROPERTY ENVIRONMENT
                 "VK_DRIVER_FILES=${LANEWISE_${upper}_ICD}" "LANEWISE_TEST_DRIVER=${driver}")
endfunction()

# An older loader stacks layers in the order of their folders, and the test layer has to be lowest.
find_path(LANEWISE_VALIDATION_LAYER_DIR VkLayer_khronos_validation.json REQUIRED
          PATH_SUFFIXES share/vulkan/explicit_layer.d)

# CTest includes this file, which gives it a test for each suite of lanewise_tests.
file(GENERATE OUTPUT suites.cmake CONTENT "
set(program [[$<TARGET_FILE:lanewise_tests>]])
set(lavapipe_icd [[${LANEWISE_LAVAPIPE_ICD}]])
set(swiftshader_icd [[${LANEWISE_SWIFTSHADER_ICD}]])
set(layer_path [[${LANEWISE_VALIDATION_LAYER_DIR}:$<TARGET_FILE_DIR:lanewise_test_layer>]])
set(pocl_cache [[${CMAKE_CURRENT_BINARY_DIR}/pocl]])
include([[${CMAKE_CURRENT_SOURCE_DIR}/add_suites.cmake]])
")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/suites.cmake)

find_package(Vulkan REQUIRED)
add_executable(lanewise_validation_test validation_test.cpp)
target_link_libraries(lanewise_validation_test PRIVATE lanewise_test_validation Vulkan::Vulkan
                                                       GTest::gmock GTest::gtest_main)
lanewise_add_driver_test(validation lavapipe lanewise_validation_test)

# VK_LAYER_LANEWISE_test, in a folder for VK_ADD_LAYER_PATH.
add_library(lanewise_test_layer MODULE layer.cpp)
target_link_libraries(lanewise_test_layer PRIVATE Vulkan::Headers)
set_target_properties(lanewise_test_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY layer)
add_dependencies(lanewise_tests lanewise_test_layer)
file(GENERATE OUTPUT layer/layer.json CONTENT [[
{"file_format_version": "1.1.0",
 "layer": {"name": "VK_LAYER_LANEWISE_test", "type": "GLOBAL", "description": "Lanewise's tests",
           "library_path": "./$<TARGET_FILE_NAME:lanewise_test_layer>",
           "api_version": "1.3.0", "implementation_version": "1"}}
]])
