#include "runtime/context.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

namespace lanewise::runtime {
namespace {

struct Process {
    std::mutex mutex;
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
    state.forked = state.context != nullptr || state.sessions > 0;
    new (&state.mutex) std::mutex;  // a thread that the child lacks may have held it
}

/// Lets submitted work finish before a thread ends. For the thread that calls exit(), that is
/// before the static destructors, which would pull a software driver from under its own threads.
struct FinishAtThreadExit {
    FinishAtThreadExit() = default;
    FinishAtThreadExit(const FinishAtThreadExit &) = delete;
    FinishAtThreadExit &operator=(const FinishAtThreadExit &) = delete;
    ~FinishAtThreadExit() {
        try {
            Session session;
            if (const Context *context = session.open_context()) {
                session.wait(context->queue.last_submitted());
            }
        } catch (const std::exception &) {
            return;  // the buffers that the loss affects will report it
        }
    }
};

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
        return pool.allocate(size);
    } catch (const VulkanError &error) {
        fail("can't allocate ", size, " bytes on ", device.adapter().info.name, ": ", error.what());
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
    if (state.forked) {
        fail("this process was forked after its parent opened the Vulkan device, which a child "
             "can't use. Fork before the first pipeline runs, or start a new program");
    }
    if (state.exiting) {
        fail("the device can't be used once the program is exiting: its driver may be gone");
    }
    if (state.context == nullptr) {
        state.context = std::make_unique<Context>();
        // Registered after the driver's own exit handlers, so it runs before them.
        std::atexit([] { process().exiting = true; });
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
    if (process().context != nullptr) {
        return process().context->device.instance().devices();
    }
    return Instance().devices();
}

DeviceInfo selected_device() {
    Session session;
    if (process().context != nullptr) {
        return process().context->device.adapter().info;
    }
    return Instance().choose(Settings::from_environment().device).info;
}

}  // namespace lanewise::runtime
