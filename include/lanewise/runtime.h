/* Lanewise's Vulkan runtime, for programs with pipelines that were compiled ahead of time.
 * Link Lanewise::Runtime. Pipelines need none of this header to run. All functions are
 * thread-safe. Those that return int give 0, or call halide_error and give a Halide error code. */
#ifndef LANEWISE_RUNTIME_H
#define LANEWISE_RUNTIME_H

#include <HalideRuntime.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The device interface of Lanewise's pipelines, for halide_copy_to_device, halide_device_release
 * and their kin. It stands in for halide_vulkan_device_interface(), and opens no device. */
const struct halide_device_interface_t *lanewise_device_interface(void);

/** Writes the name of the device that pipelines run on to `name`, cut to `size` bytes with its
 * terminator. 256 bytes hold any name. */
int lanewise_device_name(void *user_context, char *name, size_t size);

/** Starts all batched work, without waiting for it. Every pipeline ends with this call. */
int lanewise_flush(void *user_context);

/** For halide_set_custom_can_use_target_features. A library with several targets then passes over
 * those with Vulkan if no device can be opened, or if it lacks what their vk_ flags promise. */
int lanewise_can_use_target_features(int count, const uint64_t *features);

/** Compiled pipelines call this first. */
int lanewise_begin_pipeline(void *user_context, const void *table);

/** Launches one kernel of a kernel table. Compiled pipelines call this. */
int lanewise_launch(void *user_context, const void *table, int32_t kernel, const int32_t *grid,
                    const uint32_t *words, struct halide_buffer_t *const *buffers,
                    uint32_t *status);

/** Compiled pipelines call these two for an input or output that may be on another device
 * interface. If it is, `stand_in` takes its place on ours, and an output's data then goes back. */
int lanewise_make_stand_in(void *user_context, const struct halide_buffer_t *buffer,
                           struct halide_buffer_t *stand_in);
int lanewise_write_back(void *user_context, struct halide_buffer_t *buffer,
                        const struct halide_buffer_t *stand_in);

#ifdef __cplusplus
}
#endif

#endif
