#pragma once

#include <array>
#include <cstdio>
#include <functional>
#include <mutex>

#include "runtime/context.h"

namespace lanewise::runtime {

/// One call into the runtime. It holds the runtime's lock, finds the context that the call's
/// user_context stands for, and keeps alive the contexts that it has used. A context that was lost
/// leaves service as the session ends, so that a later call starts afresh.
class Session {
public:
    explicit Session(void *user_context = nullptr);
    Session(const Session &) = delete;
    Session &operator=(const Session &) = delete;
    ~Session();

    /// Opens the device if need be.
    /// Rejects: use during exit, or in a child that was forked after a device was first opened.
    Context &context();

    /// Null if its device is not open, or may no longer be used.
    Context *open_context();

    /// The context that a buffer is on. Null if that has left service or may no longer be used.
    Context *context_of(const Lifeline &lifeline);

    /// Calls `action` for each context that is open.
    void for_each_context(const std::function<void(Context &)> &action);

    /// Throws the error that says why no context may be used, if that is so.
    void refuse_if_out_of_reach() const;

    /// Marks the context that was used last as lost.
    void lose(const VulkanError &error);

    // These three let other threads in meanwhile, which may overwrite a context's Scratch.

    void wait(Context &context, Serial serial) { context.queue.wait(serial, &lock_); }

    /// `is_over` is asked again whenever another session has ended or has called `run_unlocked`.
    void wait_until(const std::function<bool()> &is_over);

    void run_unlocked(const std::function<void()> &action);

    // These give the user_context a context of its own. docs/embedding.md has their rules.

    void adopt(Adapter adapter, const Loan &loan);
    void open_own_device();
    void change_setting(const std::string &name, const std::string &value);

    /// Takes back what the three above did.
    void close();

    /// Finishes all work and frees what is cached. Closes a device of our own if no buffer is left
    /// on it, but remembers its settings.
    void release_device();

    /// The device that is open, or else the one that the next call would open.
    DeviceInfo selected_device();

    /// Those of list_devices, in the same order.
    std::vector<Adapter> list_adapters() const;

    /// Rejects: another loader than that of a device which was already opened.
    void set_loader(PFN_vkGetInstanceProcAddr loader);

private:
    Context *keep(const std::shared_ptr<Context> &context);
    void open_device(bool was_asked_for);

    void *key_;
    std::unique_lock<std::mutex> lock_;
    std::shared_ptr<Context> own_;
    std::array<std::shared_ptr<Context>, 2> others_;  // the two sides of a copy
    Context *latest_ = nullptr;
};

/// For lanewise_vulkan_set_context_key.
void set_context_key(void *(*key_of)(void *user_context));

/// Not a string, so that running out of memory is reported too.
using Message = std::array<char, 2048>;

/// Runs `action` in a session. If it throws, this writes why into `message`, and returns false.
template <typename Action>
bool attempt(void *user_context, Message &message, const Action &action) {
    try {
        Session session(user_context);
        try {
            action(session);
        } catch (const VulkanError &error) {
            // Drivers report a loss from more calls than the specification lists.
            if (error.result() == VK_ERROR_DEVICE_LOST) {
                session.lose(error);
            }
            throw;
        }
        return true;
    } catch (const std::exception &error) {
        std::snprintf(message.data(), message.size(), "Lanewise: %s\n", error.what());
        return false;
    }
}

}  // namespace lanewise::runtime
