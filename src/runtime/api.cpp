// The functions of <lanewise/vulkan.h>. Each host of the runtime compiles this file for itself.
#include "runtime/vulkan.h"

#ifdef LANEWISE_IN_SHARED_LIBRARY
#pragma GCC visibility push(default)
#endif
#include <lanewise/vulkan.h>
#ifdef LANEWISE_IN_SHARED_LIBRARY
#pragma GCC visibility pop
#endif

#include <algorithm>

#include "runtime/buffers.h"
#include "runtime/target_string.h"
#include "table/features.h"

namespace {

using namespace lanewise::runtime;

// A ticket is a context's number above a batch's.
constexpr int serial_bits = 48;

thread_local Message latest_error{};

template <typename Action>
int in_session(void *user_context, halide_error_code_t code, const Action &action) {
    return attempt(user_context, latest_error, action) ? halide_error_code_success : code;
}

template <typename Action>
int in_session(void *user_context, const Action &action) {
    return in_session(user_context, halide_error_code_gpu_device_error, action);
}

template <typename T>
T &required(T *pointer, const char *name) {
    if (pointer == nullptr) {
        fail(name, " is null");
    }
    return *pointer;
}

/// Owns what the pointers of its base refer to.
struct Requirements : lanewise_vulkan_requirements_t {
    explicit Requirements(const Adapter &adapter)
        : lanewise_vulkan_requirements_t{}, chain(adapter.features),
          extension_list(adapter.extensions()) {
        for (const lanewise::table::FeatureNames &names : lanewise::table::feature_names) {
            if ((adapter.info.features & names.feature) != 0) {
                name_list.push_back(names.vulkan_name().data());  // the end of a C string
            }
        }
        features = &chain->head();
        feature_names = name_list.data();
        feature_count = static_cast<uint32_t>(name_list.size());
        extensions = extension_list.data();
        extension_count = static_cast<uint32_t>(extension_list.size());
    }

    std::shared_ptr<FeatureChain> chain;
    std::vector<const char *> extension_list;
    std::vector<const char *> name_list;
};

lanewise_vulkan_properties_t properties_of(const Adapter &adapter) {
    const VkPhysicalDeviceLimits &limits = adapter.properties.limits;
    lanewise_vulkan_properties_t result{};
    adapter.info.name.copy(result.name, sizeof result.name - 1);
    target_string(adapter.info).copy(result.target, sizeof result.target - 1);
    result.type = adapter.properties.deviceType;
    result.max_threads_per_block = limits.maxComputeWorkGroupInvocations;
    std::copy_n(limits.maxComputeWorkGroupSize, axes, result.max_threads_per_axis);
    result.max_shared_bytes = limits.maxComputeSharedMemorySize;
    result.max_buffers_per_kernel =
        std::min(limits.maxPerStageDescriptorStorageBuffers, limits.maxPerStageResources);
    result.subgroup_size = adapter.subgroups.usual_size;
    result.max_binding_bytes = limits.maxStorageBufferRange;
    result.max_buffer_bytes = adapter.max_buffer_bytes;
    return result;
}

Loan loan_of(const lanewise_vulkan_device_t &device) {
    if (device.size < sizeof device) {
        fail("size is ", device.size, ". Set it to sizeof(lanewise_vulkan_device_t)");
    }
    if ((device.lock_queue == nullptr) != (device.unlock_queue == nullptr)) {
        fail("only one of lock_queue and unlock_queue is set. Set both or neither");
    }
    if (device.device == VK_NULL_HANDLE || device.queue == VK_NULL_HANDLE) {
        fail(device.device == VK_NULL_HANDLE ? "device" : "queue", " is null");
    }
    return {device.device, device.queue, device.lock_queue, device.unlock_queue,
            device.lock_argument};
}

Queue &queue_for(Session &session, VkSemaphore semaphore) {
    if (semaphore == VK_NULL_HANDLE) {
        fail("semaphore is null");
    }
    if (!session.context().device.is_adopted()) {
        fail("can't use a semaphore, because this user_context has a device of Lanewise's own. "
             "Call lanewise_vulkan_adopt first");
    }
    return session.context().queue;
}

}  // namespace

#ifdef LANEWISE_VULKAN_JIT
namespace lanewise {
#endif

const char *lanewise_vulkan_error() {
    return latest_error.data();
}

int lanewise_vulkan_get_requirements(PFN_vkGetInstanceProcAddr get_instance_proc_addr,
                                     VkInstance instance, uint32_t api_version,
                                     VkPhysicalDevice physical_device,
                                     lanewise_vulkan_requirements_t **requirements) {
    return in_session(nullptr, [&](Session &) {
        required(requirements, "requirements") = nullptr;
        const auto borrowed =
            std::make_shared<const Instance>(get_instance_proc_addr, instance, api_version);
        *requirements = new Requirements(adapter_of(borrowed, physical_device));
    });
}

void lanewise_vulkan_free_requirements(lanewise_vulkan_requirements_t *requirements) {
    delete static_cast<Requirements *>(requirements);
}

int lanewise_vulkan_adopt(void *user_context, const lanewise_vulkan_device_t *device) {
    return in_session(user_context, [&](Session &session) {
        const Loan loan = loan_of(required(device, "the lanewise_vulkan_device_t"));
        const auto borrowed = std::make_shared<const Instance>(
            device->get_instance_proc_addr, device->instance, device->api_version);
        Adapter adapter = adapter_of(borrowed, device->physical_device);
        restrict_adapter(
            adapter, device->create_info != nullptr ? *device->create_info : VkDeviceCreateInfo{},
            device->queue_family);
        session.adopt(std::move(adapter), loan);
    });
}

int lanewise_vulkan_open(void *user_context) {
    return in_session(user_context, [](Session &session) { session.open_own_device(); });
}

int lanewise_vulkan_close(void *user_context) {
    return in_session(user_context, [](Session &session) { session.close(); });
}

int lanewise_vulkan_set(void *user_context, const char *name, const char *value) {
    return in_session(user_context, [&](Session &session) {
        session.change_setting(&required(name, "name"), &required(value, "value"));
    });
}

void lanewise_vulkan_set_context_key(void *(*key_of)(void *user_context)) {
    set_context_key(key_of);
}

int lanewise_vulkan_set_loader(PFN_vkGetInstanceProcAddr get_instance_proc_addr) {
    return in_session(nullptr,
                      [&](Session &session) { session.set_loader(get_instance_proc_addr); });
}

int lanewise_vulkan_list_devices(uint32_t *count, lanewise_vulkan_properties_t *devices) {
    return in_session(nullptr, [&](Session &session) {
        const uint32_t room = std::exchange(required(count, "count"), 0);
        for (const Adapter &adapter : session.list_adapters()) {
            if (*count < room) {
                (&required(devices, "devices"))[*count] = properties_of(adapter);
            }
            ++*count;
        }
    });
}

int lanewise_vulkan_probe(void *user_context, lanewise_vulkan_properties_t *properties) {
    return in_session(user_context, [&](Session &session) {
        const Adapter &adapter = session.context().device.adapter();
        if (properties != nullptr) {
            *properties = properties_of(adapter);
        }
    });
}

int lanewise_vulkan_wrap_buffer(void *user_context, halide_buffer_t *buffer,
                                const lanewise_vulkan_range_t *range) {
    connect_to_halide();
    return in_session(user_context, halide_error_code_device_wrap_native_failed,
                      [&](Session &session) {
                          const auto [memory, offset, size] = required(range, "range");
                          attach_wrapped(session, required(buffer, "buffer"), memory, offset, size);
                      });
}

int lanewise_vulkan_get_buffer(const halide_buffer_t *buffer, lanewise_vulkan_range_t *range) {
    return in_session(nullptr, [&](Session &session) {
        const auto [context, allocation, origin] =
            placement_of(session, required(buffer, "buffer"));
        if (buffer->host_dirty()) {
            fail("the buffer's newest data is on the host. Call halide_copy_to_device first");
        }
        const ByteRange bytes = byte_range(*buffer);
        required(range, "range") = {allocation->buffer, allocation->offset + origin + bytes.begin,
                                    static_cast<VkDeviceSize>(bytes.end - bytes.begin)};
        allocation->is_shared = true;
        context->queue.submit();
    });
}

int lanewise_vulkan_wait_semaphore(void *user_context, VkSemaphore semaphore, uint64_t value) {
    return in_session(user_context, [&](Session &session) {
        queue_for(session, semaphore).wait_for_semaphore({semaphore, value});
    });
}

int lanewise_vulkan_signal_semaphore(void *user_context, VkSemaphore semaphore, uint64_t value) {
    return in_session(user_context, [&](Session &session) {
        queue_for(session, semaphore).signal_semaphore({semaphore, value});
    });
}

int lanewise_vulkan_get_ticket(void *user_context, uint64_t *ticket) {
    return in_session(user_context, [&](Session &session) {
        Context &context = session.context();
        context.queue.submit();
        required(ticket, "ticket") =
            uint64_t{context.number} << serial_bits | context.queue.last_submitted();
    });
}

int lanewise_vulkan_poll(void *user_context, uint64_t ticket, int *finished) {
    return in_session(user_context, [&](Session &session) {
        Context *context = session.open_context();
        const Serial serial = ticket % (uint64_t{1} << serial_bits);
        if (context == nullptr || context->number != ticket >> serial_bits ||
            serial > context->queue.last_submitted()) {
            fail("the ticket is not from this user_context, or its device has been closed or lost "
                 "since");
        }
        required(finished, "finished") = context->queue.has_finished(serial) ? 1 : 0;
    });
}

int lanewise_vulkan_prepare(int (*call)(void *argument), void *argument) {
    if (call == nullptr) {
        return in_session(nullptr, [](Session &) { fail("call is null"); });
    }
    return prepare_pipelines(call, argument);
}

int lanewise_vulkan_save_cache(void *user_context,
                               int (*write)(void *argument, const void *data, size_t size),
                               void *argument) {
    return in_session(user_context, [&](Session &session) {
        const std::vector<uint8_t> bytes = session.context().pipelines.save();
        session.run_unlocked([&] {
            if (const int result = required(write, "write")(argument, bytes.data(), bytes.size())) {
                fail("can't save the cache: the function that writes it gave ", result);
            }
        });
    });
}

int lanewise_vulkan_load_cache(void *user_context, const void *data, size_t size, int *accepted) {
    return in_session(user_context, [&](Session &session) {
        const bool is_good =
            session.context().pipelines.load(static_cast<const uint8_t *>(data), size);
        if (accepted != nullptr) {
            *accepted = is_good ? 1 : 0;
        }
    });
}

#ifdef LANEWISE_VULKAN_JIT
}  // namespace lanewise
#endif
