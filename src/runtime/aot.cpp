// The runtime's C functions for AOT programs, where the linker supplies Halide's.
#include <lanewise/runtime.h>

#include <cstdio>
#include <exception>

#include "runtime/runtime.h"
#include "runtime/target_string.h"

namespace runtime = lanewise::runtime;

void runtime::connect_to_halide() {
#define LANEWISE_LINKED(function) &function
    [[maybe_unused]] static const bool bound = [] {
        runtime::bind_halide(LANEWISE_HALIDE_FUNCTIONS(LANEWISE_LINKED));
        return true;
    }();
#undef LANEWISE_LINKED
}

extern "C" {

const halide_device_interface_t *lanewise_device_interface() {
    runtime::connect_to_halide();
    return runtime::device_interface();
}

int lanewise_device_name(void *user_context, char *name, size_t size) {
    try {
        std::snprintf(name, size, "%s", runtime::selected_device(user_context).name.c_str());
        return halide_error_code_success;
    } catch (const std::exception &error) {
        halide_error(user_context, error.what());
        return halide_error_code_gpu_device_error;
    }
}

int lanewise_can_use_target_features(int count, const uint64_t *features) {
    return runtime::can_run_target(count, features)
               ? halide_default_can_use_target_features(count, features)
               : 0;
}

int lanewise_begin_pipeline(void *user_context, const void *table) {
    runtime::connect_to_halide();
    return runtime::begin_pipeline(user_context, table);
}

int lanewise_launch(void *user_context, const void *table, int32_t kernel, const int32_t *grid,
                    const uint32_t *words, halide_buffer_t *const *buffers, uint32_t *status) {
    runtime::connect_to_halide();
    return runtime::launch(user_context, table, kernel, grid, words, buffers, status);
}

int lanewise_flush(void *user_context) {
    runtime::connect_to_halide();
    return runtime::flush(user_context);
}

int lanewise_make_stand_in(void *user_context, const halide_buffer_t *buffer,
                           halide_buffer_t *stand_in) {
    runtime::connect_to_halide();
    return runtime::make_stand_in(user_context, buffer, stand_in);
}

int lanewise_write_back(void *user_context, halide_buffer_t *buffer,
                        const halide_buffer_t *stand_in) {
    return runtime::write_back(user_context, buffer, stand_in);
}

}  // extern "C"
