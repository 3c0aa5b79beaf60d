/* Runs pipelines inside an application: on its own Vulkan device, with its buffers and semaphores.
 * docs/embedding.md has the whole story.
 *
 * Lanewise::Runtime has these functions for AOT pipelines, and Lanewise::Lanewise for JIT ones. In
 * a program that links both, they are the AOT runtime's, except in a C++ file that defines
 * LANEWISE_VULKAN_JIT before it includes this header. There they are in the namespace lanewise.
 *
 * All are thread-safe. None calls halide_error, so none aborts. Those that return int give 0, or a
 * Halide error code, and then lanewise_vulkan_error says what went wrong.
 *
 * A *context* is a device with all that Lanewise keeps on it. lanewise_vulkan_adopt,
 * lanewise_vulkan_open and lanewise_vulkan_set give their `user_context` a context of its own. Any
 * other user_context shares that of NULL. */
#ifndef LANEWISE_VULKAN_H
#define LANEWISE_VULKAN_H

#include <HalideRuntime.h>
#include <vulkan/vulkan_core.h>

/** An application's device. Start from zeros: a later release may append members. */
typedef struct lanewise_vulkan_device_t {
    /** sizeof(lanewise_vulkan_device_t) */
    size_t size;

    /** Lanewise finds every Vulkan function through this one. */
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;

    /** The apiVersion that the instance was created with: 1.1 or later. */
    uint32_t api_version;
    VkPhysicalDevice physical_device;
    VkDevice device;

    /** What the device was created with. Only its features and extensions are read, and only
     * during the call. NULL means that none was enabled. */
    const VkDeviceCreateInfo *create_info;

    /** A queue that supports compute work, and the index of its family. */
    VkQueue queue;
    uint32_t queue_family;

    /** Called around each submission, with `lock_argument`. Leave both NULL if no other thread
     * uses the queue. Don't call Lanewise, or a pipeline, while you hold this lock. */
    void (*lock_queue)(void *lock_argument);
    void (*unlock_queue)(void *lock_argument);
    void *lock_argument;
} lanewise_vulkan_device_t;

/** All that Lanewise can use of a physical device. Only the extension VK_KHR_portability_subset is
 * a must. A kernel that needs a feature which was left out fails with that feature's name. */
typedef struct lanewise_vulkan_requirements_t {
    /** A chain for VkDeviceCreateInfo::pNext. You may change it, to add features of your own. */
    VkPhysicalDeviceFeatures2 *features;

    /** The same features by name, such as "shaderInt8". */
    const char *const *feature_names;
    uint32_t feature_count;

    const char *const *extensions;
    uint32_t extension_count;
} lanewise_vulkan_requirements_t;

/** What a device offers to kernels. */
typedef struct lanewise_vulkan_properties_t {
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];

    /** The Halide target string with all of its features: "host-vulkan-vk_int8-...". */
    char target[256];
    VkPhysicalDeviceType type;
    uint32_t max_threads_per_block;
    uint32_t max_threads_per_axis[3];
    uint32_t max_shared_bytes;
    uint32_t max_buffers_per_kernel;
    uint32_t subgroup_size;

    /** The most of one buffer that one block of a kernel may span, and the largest buffer. */
    uint64_t max_binding_bytes;
    uint64_t max_buffer_bytes;

    /** Zeros, where a later release may put more. */
    uint64_t reserved[16];
} lanewise_vulkan_properties_t;

/** Some bytes of a VkBuffer. */
typedef struct lanewise_vulkan_range_t {
    VkBuffer buffer;
    VkDeviceSize offset;
    VkDeviceSize size;
} lanewise_vulkan_range_t;

#if defined(LANEWISE_VULKAN_JIT)
namespace lanewise {
#elif defined(__cplusplus)
extern "C" {
#endif

/** Why the latest of these functions that failed on this thread did so. */
const char *lanewise_vulkan_error(void);

/* Choosing a device */

/** Says which features and extensions to enable on `physical_device`. `api_version` is that of the
 * instance. Free the result once the device has been created and adopted. */
int lanewise_vulkan_get_requirements(PFN_vkGetInstanceProcAddr get_instance_proc_addr,
                                     VkInstance instance, uint32_t api_version,
                                     VkPhysicalDevice physical_device,
                                     lanewise_vulkan_requirements_t **requirements);
void lanewise_vulkan_free_requirements(lanewise_vulkan_requirements_t *requirements);

/** Makes the pipelines that are called with `user_context` run on the application's device.
 * Lanewise never destroys that device, and never waits for it or its queue to be idle. */
int lanewise_vulkan_adopt(void *user_context, const lanewise_vulkan_device_t *device);

/** Opens a device of Lanewise's own for `user_context` now, and not at the first call. */
int lanewise_vulkan_open(void *user_context);

/** Waits for the context's work, destroys all that Lanewise created for it, and forgets it and its
 * settings. Call it before you destroy an adopted device. */
int lanewise_vulkan_close(void *user_context);

/** Changes a setting, before the context is opened or adopted. `name` is that of an environment
 * variable in lower case and without "LANEWISE_", such as "device" or "cache_mb". */
int lanewise_vulkan_set(void *user_context, const char *name, const char *value);

/** For a user_context that differs from call to call: `key_of` maps each one that is not NULL to
 * the pointer that its context was set up with. NULL undoes this. */
void lanewise_vulkan_set_context_key(void *(*key_of)(void *user_context));

/** Makes Lanewise's own devices use this function, and not the system's Vulkan loader. Call it
 * before any of them is opened. */
int lanewise_vulkan_set_loader(PFN_vkGetInstanceProcAddr get_instance_proc_addr);

/** Describes the devices that Lanewise could open, in the order of the setting "device". `count`
 * holds the length of `devices`, which may be 0, and gets the number that the machine has. */
int lanewise_vulkan_list_devices(uint32_t *count, lanewise_vulkan_properties_t *devices);

/** Gives 0 if pipelines can run with `user_context`, and describes their device unless
 * `properties` is NULL. It opens the device if need be. */
int lanewise_vulkan_probe(void *user_context, lanewise_vulkan_properties_t *properties);

/* Buffers */

/** Makes `range` the device memory of `buffer`, whose lowest byte is then at `range->offset`. The
 * VkBuffer needs the usages STORAGE_BUFFER, TRANSFER_SRC and TRANSFER_DST. No byte outside the
 * range is read or written. halide_device_detach_native and halide_device_free undo this, and
 * leave the VkBuffer as it is. */
int lanewise_vulkan_wrap_buffer(void *user_context, struct halide_buffer_t *buffer,
                                const lanewise_vulkan_range_t *range);

/** Says where the bytes of `buffer` are, from its lowest to its highest. The range is valid until
 * the buffer's device memory is freed. All work that was recorded so far is submitted. */
int lanewise_vulkan_get_buffer(const struct halide_buffer_t *buffer,
                               lanewise_vulkan_range_t *range);

/* Ordering. None of these waits on the host. `value` is 0 for a binary semaphore. */

/** Makes all later work of the context wait for `semaphore`. */
int lanewise_vulkan_wait_semaphore(void *user_context, VkSemaphore semaphore, uint64_t value);

/** Submits all earlier work of the context, and signals `semaphore` once that has run. */
int lanewise_vulkan_signal_semaphore(void *user_context, VkSemaphore semaphore, uint64_t value);

/** Submits all earlier work of the context, and gives a ticket that stands for it. */
int lanewise_vulkan_get_ticket(void *user_context, uint64_t *ticket);

/** Sets `finished` to 1 if the work of `ticket` has run, or else to 0. */
int lanewise_vulkan_poll(void *user_context, uint64_t ticket, int *finished);

/* The first call's time */

/** Runs `call(argument)`, and gives its result. Each Lanewise pipeline that it calls on this thread
 * compiles its kernels for the device, and returns without a look at its arguments, so an AOT
 * pipeline may be given NULL buffers. Other threads can run pipelines meanwhile. */
int lanewise_vulkan_prepare(int (*call)(void *argument), void *argument);

/** Gives the context's compiled kernels to `write`, in one call, to be stored for a later run. A
 * result of `write` that is not 0 is an error. */
int lanewise_vulkan_save_cache(void *user_context,
                               int (*write)(void *argument, const void *data, size_t size),
                               void *argument);

/** Takes back what lanewise_vulkan_save_cache gave. Data that is damaged, or from another device or
 * driver, is ignored and is no error. `accepted`, unless it is NULL, gets 1 or 0. */
int lanewise_vulkan_load_cache(void *user_context, const void *data, size_t size, int *accepted);

#ifdef __cplusplus
}
#endif

#endif
