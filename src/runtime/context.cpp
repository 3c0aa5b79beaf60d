#include "runtime/context.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace lanewise::runtime {
namespace {

struct Process {
    std::mutex mutex;
    // Kept once a device is opened. A driver is unloaded with its last instance, and NVIDIA's
    // stops working when it is loaded again and again.
    std::unique_ptr<Instance> instance;
    std::vector<DeviceInfo> devices;  // as last seen
    std::unique_ptr<Context> context;
    int sessions = 0;
    bool forked = false;
    std::atomic<bool> exiting{false};
};

void after_fork_in_child();

/// Never destroyed: a driver may shut down before any static destructor of ours runs.
Process &process() {
    static Process *const state = [] {
        // Nothing is locked for the fork, since a driver may fork in the middle of our call.
        pthread_atfork(nullptr, nullptr, after_fork_in_child);
        return new Process;
    }();
    return *state;
}

void after_fork_in_child() {
    Process &state = process();
    state.forked = state.instance != nullptr || state.sessions > 0;
    new (&state.mutex) std::mutex;  // a thread that the child lacks may have held it
}

void finish_submitted_work() {
    try {
        Session session;
        if (const Context *context = session.open_context()) {
            session.wait(context->queue.last_submitted());
        }
    } catch (const std::exception &) {
        return;  // the buffers that the loss affects will report it
    }
}

/// Lets submitted work finish before a thread ends. For the thread that calls exit(), that is
/// before the static destructors, which would pull a software driver from under its own threads.
struct FinishAtThreadExit {
    FinishAtThreadExit() = default;
    FinishAtThreadExit(const FinishAtThreadExit &) = delete;
    FinishAtThreadExit &operator=(const FinishAtThreadExit &) = delete;
    ~FinishAtThreadExit() { finish_submitted_work(); }
};

void before_the_driver_exits() {
    finish_submitted_work();  // the thread that calls exit() may never have used the device
    process().exiting = true;
}

void refuse_if_out_of_reach(const Process &state) {
    if (state.forked) {
        fail("this process was forked after its parent opened the Vulkan device, which a child "
             "can't use. Fork before the first pipeline runs, or start a new program");
    }
    if (state.exiting) {
        fail("the device can't be used once the program is exiting: its driver may be gone");
    }
}

std::vector<Adapter> survey(Process &state, const Instance &instance) {
    std::vector<Adapter> adapters = instance.adapters();
    std::vector<DeviceInfo> devices(adapters.size());
    std::transform(adapters.begin(), adapters.end(), devices.begin(),
                   [](const Adapter &adapter) { return adapter.info; });
    state.devices = std::move(devices);
    return adapters;
}

/// A first look leaves no instance behind, so that a process may choose a device and then fork.
const std::vector<DeviceInfo> &known_devices(Process &state) {
    if (state.devices.empty()) {
        refuse_if_out_of_reach(state);
        survey(state, Instance());
    }
    return state.devices;
}

void open_device(Process &state) {
    Settings settings = Settings::from_environment();
    // An instance that sees no device is not kept, so that the next call looks for drivers again.
    auto fresh = state.instance == nullptr ? std::make_unique<Instance>() : nullptr;
    std::vector<Adapter> adapters = survey(state, fresh != nullptr ? *fresh : *state.instance);
    if (fresh != nullptr) {
        state.instance = std::move(fresh);
    }
    Adapter &chosen = adapters[choose_device(state.devices, settings.device)];
    state.context = std::make_unique<Context>(std::move(chosen), std::move(settings));
    // Registered after the driver's own exit handlers, so it runs before them.
    std::atexit(before_the_driver_exits);
}

}  // namespace

Context::~Context() {
    *loss = queue.loss();
    vkDeviceWaitIdle(device.handle());  // all is destroyed next, whatever the result
}

MemoryPool::Lease Context::allocate(MemoryPool &pool, uint64_t size) {
    pool.trim();
    try {
        return pool.allocate(size);
    } catch (const VulkanError &error) {
        const bool exhausted = error.result() == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
                               error.result() == VK_ERROR_OUT_OF_HOST_MEMORY ||
                               error.result() == VK_ERROR_TOO_MANY_OBJECTS;
        if (!exhausted || !queue.loss().empty()) {
            throw;
        }
    }
    purge_memory();
    try {
        return pool.allocate(size, MemoryPool::Growth::Least);
    } catch (Error &error) {
        error.prefix("can't allocate ", size, " bytes on ", device.adapter().info.name, ": ");
        throw;
    }
}

void Context::purge_memory() {
    buffers.purge();
    staging.purge();
    arguments.purge();
}

Session::Session() : lock_(process().mutex) {
    process().sessions++;
}

Session::~Session() {
    const Context *context = open_context();
    if (--process().sessions == 0 && context != nullptr && !context->queue.loss().empty()) {
        process().context.reset();
    }
}

Context &Session::context() {
    Process &state = process();
    refuse_if_out_of_reach(state);
    if (state.context == nullptr) {
        open_device(state);
    }
    thread_local const FinishAtThreadExit finish;
    return *state.context;
}

Context *Session::open_context() {
    Process &state = process();
    return state.forked || state.exiting ? nullptr : state.context.get();
}

void Session::wait(Serial serial) {
    process().context->queue.wait(serial, &lock_);
}

void Session::release_device() {
    Context *context = open_context();
    if (context == nullptr) {
        return;
    }
    context->queue.wait(context->queue.last_recorded());
    context->purge_memory();
    context->pipelines.clear();
    if (process().sessions == 1 && !context->buffers.has_allocations()) {
        process().context.reset();
    }
}

std::vector<DeviceInfo> list_devices() {
    Session session;
    return known_devices(process());
}

DeviceInfo selected_device() {
    Session session;
    if (process().context != nullptr) {
        return process().context->device.adapter().info;
    }
    const std::vector<DeviceInfo> &devices = known_devices(process());
    return devices[choose_device(devices, Settings::from_environment().device)];
}

}  // namespace lanewise::runtime
