// What the runtime's core offers to its two hosts: the AOT library and the compiler's JIT.
#pragma once

#include <HalideRuntime.h>

#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::runtime {

/// The functions of Halide's runtime that this one needs.
struct HalideFunctions {
    halide_device_interface_t generic;  // halide_device_malloc and its kin
    void (*error)(void *user_context, const char *message);
    void *(*malloc)(void *user_context, size_t size);
    void (*free)(void *user_context, void *pointer);
    bool (*can_reuse_allocations)(void *user_context);
    void (*register_pool)(halide_device_allocation_pool *pool);
};

/// Expands to a HalideFunctions, given a macro that maps a function's name to its address.
#define LANEWISE_HALIDE_FUNCTIONS(address)                                                         \
    ::lanewise::runtime::HalideFunctions {                                                         \
        {address(halide_device_malloc),                                                            \
         address(halide_device_free),                                                              \
         address(halide_device_sync),                                                              \
         address(halide_device_release),                                                           \
         address(halide_copy_to_host),                                                             \
         address(halide_copy_to_device),                                                           \
         address(halide_device_and_host_malloc),                                                   \
         address(halide_device_and_host_free),                                                     \
         address(halide_buffer_copy),                                                              \
         address(halide_device_crop),                                                              \
         address(halide_device_slice),                                                             \
         address(halide_device_release_crop),                                                      \
         address(halide_device_wrap_native),                                                       \
         address(halide_device_detach_native),                                                     \
         nullptr,                                                                                  \
         nullptr},                                                                                 \
            address(halide_error), address(halide_malloc), address(halide_free),                   \
            address(halide_can_reuse_device_allocations),                                          \
            address(halide_register_device_allocation_pool)                                        \
    }

/// Must be called once, before the functions of kernel_table.h. It opens no device.
void bind_halide(const HalideFunctions &functions);

/// Calls bind_halide if that has not been done. Each host defines it.
void connect_to_halide();

// These are the functions of kernel_table.h. They report through halide_error and never throw.
const halide_device_interface_t *device_interface();
int begin_pipeline(void *user_context, const void *table);
int launch(void *user_context, const void *table, int32_t kernel, const int32_t *grid,
           const uint32_t *words, halide_buffer_t *const *buffers, uint32_t *status);
int flush(void *user_context);
int make_stand_in(void *user_context, const halide_buffer_t *buffer, halide_buffer_t *stand_in);
int write_back(void *user_context, halide_buffer_t *buffer, const halide_buffer_t *stand_in);

/// For lanewise_vulkan_prepare.
int prepare_pipelines(int (*call)(void *argument), void *argument);

/// Calls halide_error.
void report_error(void *user_context, const char *message);

/// In rising order of preference.
enum class DeviceKind : uint8_t { Software, Other, Virtual, Integrated, Discrete };

struct DeviceInfo {
    std::string name;
    DeviceKind kind;
    uint32_t vulkan_minor;  // the device runs Vulkan 1.<minor>; at most 3
    uint32_t features;      // table::Feature bits
};

/// The devices that can run kernels, in the order of LANEWISE_DEVICE's indices.
/// Throws a std::exception if there is no Vulkan loader or no such device.
std::vector<DeviceInfo> list_devices();

/// The device that is open, or else the one that the next call would open.
/// Throws a std::exception if there is none.
DeviceInfo selected_device(void *user_context = nullptr);

}  // namespace lanewise::runtime

// Halide's runtime defines these, but its public header leaves them out.
extern "C" {
int halide_device_and_host_malloc(void *user_context, halide_buffer_t *buffer,
                                  const halide_device_interface_t *device_interface);
int halide_device_and_host_free(void *user_context, halide_buffer_t *buffer);
}
