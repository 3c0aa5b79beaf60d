# Tests that use Lanewise from outside: through its programs, its Python package and its installs.
find_package(Python REQUIRED COMPONENTS Interpreter)

# Runs pytest on FOLDER, on lavapipe. Further arguments are NAME=VALUE environment variables.
function(lanewise_add_pytest name folder)
    lanewise_add_driver_test(${name} lavapipe ${Python_EXECUTABLE} -m pytest --quiet --capture=no
                             -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    set_property(TEST ${name}.lavapipe APPEND PROPERTY ENVIRONMENT
                 VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation LANEWISE_AUDIT=1
                 PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/bench/phones
                 ${LANEWISE_PYTHON_ENVIRONMENT} ${ARGN})
    set_property(TEST ${name}.lavapipe PROPERTY FAIL_REGULAR_EXPRESSION "Validation [A-Z]")
endfunction()

add_subdirectory(generators)

add_subdirectory(platforms/project)
set_target_properties(tour_generators PROPERTIES NO_SYSTEM_FROM_IMPORTED OFF)
target_compile_options(tour_generators PRIVATE -O0)
foreach(driver IN ITEMS lavapipe swiftshader)
    lanewise_add_driver_test(tour ${driver} tour)
    set_property(TEST tour.${driver} PROPERTY FAIL_REGULAR_EXPRESSION "on the CPU")
endforeach()

set(test_layer TEST_LAYER=$<TARGET_FILE_DIR:lanewise_test_layer>)
set(LANEWISE_MESA_DRIVERS ${PROJECT_SOURCE_DIR}/build/drivers
    CACHE PATH "Where the Makefile has unpacked a recent Mesa for each architecture")

lanewise_add_pytest(apps apps DEMO=$<TARGET_FILE:demo> MATMUL=$<TARGET_FILE:matmul>
                    VIEWER=$<TARGET_FILE:viewer> ${test_layer})
lanewise_add_pytest(audit audit LANEWISE=$<TARGET_FILE:lanewise_cli>
                    SPIRV_VAL=${LANEWISE_SPIRV_VAL})
lanewise_add_pytest(command cli LANEWISE=$<TARGET_FILE:lanewise_cli>)
lanewise_add_pytest(docs docs BUILD_DIR=${PROJECT_BINARY_DIR})
lanewise_add_pytest(generator_command_line generators
                    GENERATOR=$<TARGET_FILE:test_generators> RUNGEN=$<TARGET_FILE:rungen>
                    LI2018=$<TARGET_FILE:Halide::Li2018>)
# The wheel's build finds this build's objects in ccache only if it gives the compiler the same name.
lanewise_add_pytest(package package BUILD_DIR=${PROJECT_BINARY_DIR} CXX=${CMAKE_CXX_COMPILER})
lanewise_add_pytest(platforms platforms BUILD_DIR=${PROJECT_BINARY_DIR} TOUR=$<TARGET_FILE:tour>
                    DRIVERS=${LANEWISE_MESA_DRIVERS} ${test_layer})
lanewise_add_pytest(phones phones BUILD_DIR=${PROJECT_BINARY_DIR} DRIVERS=${LANEWISE_MESA_DRIVERS}
                    TESTS=$<TARGET_FILE:lanewise_tests>)
lanewise_add_pytest(python python)
lanewise_add_pytest(repair repair LANEWISE=$<TARGET_FILE:lanewise_cli>
                    RUN_SHADER=$<TARGET_FILE:run_shader> SPIRV_VAL=${LANEWISE_SPIRV_VAL})
lanewise_add_pytest(scripts scripts)
lanewise_add_pytest(released_0_1_package released LANEWISE=$<TARGET_FILE:lanewise_cli>)

# These compile whole projects. They are the longest, so they start first.
set_tests_properties(docs.lavapipe package.lavapipe phones.lavapipe platforms.lavapipe
                     PROPERTIES LABELS slow COST 1000)
