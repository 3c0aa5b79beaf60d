#include "runtime/session.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <map>

#include "runtime/halide_hooks.h"
#include "runtime/platform.h"

namespace lanewise::runtime {
namespace {

/// How to open the context of a user_context, and that context while it is open.
struct Slot {
    SettingsFromCode settings;
    std::optional<std::pair<Adapter, Loan>> adopted;
    bool was_asked_for = false;  // by lanewise_vulkan_open
    std::shared_ptr<Context> context;
};

struct Process {
    std::mutex mutex;
    std::condition_variable progress;
    std::atomic<void *(*)(void *)> key_of{nullptr};
    PFN_vkGetInstanceProcAddr loader = nullptr;
    // Kept once a device is opened. A driver is unloaded with its last instance, and NVIDIA's
    // stops working when it is loaded again and again.
    std::shared_ptr<const Instance> instance;
    std::vector<DeviceInfo> devices;  // as last seen
    std::map<void *, Slot> slots;
    uint16_t contexts_opened = 0;
    int sessions = 0;
    bool has_used_a_driver = false;
    bool forked = false;
    std::atomic<bool> exiting{false};

    Slot &slot_of(void *key) {
        const auto own = slots.find(key);
        return own != slots.end() ? own->second : slots[nullptr];
    }
};

void after_fork_in_child();

/// Never destroyed: a driver may shut down before any static destructor of ours runs.
Process &process() {
    static Process *const state = [] {
        // Nothing is locked for the fork, since a driver may fork in the middle of our call.
        call_in_forked_children(after_fork_in_child);
        return new Process;
    }();
    return *state;
}

void after_fork_in_child() {
    Process &state = process();
    state.forked = state.has_used_a_driver || state.sessions > 0;
    // A thread that the child lacks may have been using them.
    new (&state.mutex) std::mutex;
    new (&state.progress) std::condition_variable;
}

void finish_submitted_work() {
    Message ignored;  // the buffers that a loss affects will report it
    attempt(nullptr, ignored, [](Session &session) {
        session.for_each_context([&](Context &context) {
            // An application may have destroyed its device by now, and its semaphores may never be
            // signalled.
            if (!context.device.is_adopted()) {
                session.wait(context, context.queue.last_submitted());
            }
        });
    });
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

/// An instance that sees no device is dropped, so that the next call looks for drivers again.
std::vector<Adapter> survey(Process &state) {
    const auto instance = state.instance != nullptr
                              ? state.instance
                              : std::make_shared<const Instance>(
                                    state.loader != nullptr ? state.loader : open_system_loader());
    std::vector<Adapter> adapters = adapters_of(instance);
    std::vector<DeviceInfo> devices(adapters.size());
    std::transform(adapters.begin(), adapters.end(), devices.begin(),
                   [](const Adapter &adapter) { return adapter.info; });
    state.devices = std::move(devices);
    return adapters;
}

/// A first look leaves no instance behind, so that a process may choose a device and then fork.
const std::vector<DeviceInfo> &known_devices(const Session &session) {
    Process &state = process();
    if (state.devices.empty()) {
        session.refuse_if_out_of_reach();
        survey(state);
    }
    return state.devices;
}

Adapter choose_adapter(Process &state, const Settings &settings) {
    std::vector<Adapter> adapters = survey(state);
    state.instance = adapters.front().instance;
    state.has_used_a_driver = true;
    return std::move(adapters[choose_device(state.devices, settings.device)]);
}

/// Takes `context` out of service. The last session that has it destroys it.
void retire(Context &context, const std::string &reason) {
    context.lifeline->end = reason;
    for (auto &[key, slot] : process().slots) {
        if (slot.context.get() == &context) {
            slot.context.reset();
        }
    }
}

void *key_of(void *user_context) {
    const auto map = process().key_of.load();
    return map != nullptr && user_context != nullptr ? map(user_context) : user_context;
}

void refuse_if_open(void *key, const char *what) {
    const auto own = process().slots.find(key);
    if (own != process().slots.end() && (own->second.context != nullptr || own->second.adopted)) {
        fail("can't ", what,
             ": this user_context already has a device. Do it before the first "
             "pipeline runs, or call lanewise_vulkan_close first");
    }
}

}  // namespace

Session::Session(void *user_context) : key_(key_of(user_context)), lock_(process().mutex) {
    process().sessions++;
}

Session::~Session() {
    for (std::shared_ptr<Context> *kept : {&own_, &others_[0], &others_[1]}) {
        if (*kept != nullptr && !(*kept)->queue.loss().empty()) {
            retire(**kept, (*kept)->queue.loss());
        }
        kept->reset();
    }
    process().sessions--;
    process().progress.notify_all();
}

void Session::refuse_if_out_of_reach() const {
    if (process().forked) {
        fail("this process was forked after its parent opened the Vulkan device, which a child "
             "can't use. Fork before the first pipeline runs, or start a new program");
    }
    if (process().exiting) {
        fail("the device can't be used once the program is exiting: its driver may be gone");
    }
}

void Session::open_device(bool was_asked_for) {
    refuse_if_out_of_reach();
    Process &state = process();
    const auto is_implicit = [&] {
        const Slot &slot = state.slot_of(key_);
        return !was_asked_for && !slot.was_asked_for && !slot.adopted;
    };
    bool is_overridden = false;
    if (is_implicit()) {
        // The override is the application's code, and may even lend us its device.
        run_unlocked([&] { is_overridden = halide_hook_is_overridden(); });
    }
    if (is_overridden && is_implicit()) {
        fail("this program overrides halide_vulkan_acquire_context, but Lanewise's pipelines don't "
             "take their device from that hook. Pass the same handles to lanewise_vulkan_adopt, "
             "in <lanewise/vulkan.h>, or call lanewise_vulkan_open to run on a second device");
    }
    Slot &slot = state.slot_of(key_);
    if (slot.context != nullptr) {
        return;
    }
    const Settings settings = Settings::read(slot.settings);
    slot.context = std::make_shared<Context>(
        slot.adopted ? slot.adopted->first : choose_adapter(state, settings), settings,
        slot.adopted ? std::optional(slot.adopted->second) : std::nullopt, ++state.contexts_opened);
    slot.context->lifeline->context = slot.context;
    slot.was_asked_for |= was_asked_for;
    state.has_used_a_driver = true;
    // Registered after the driver's own exit handlers, so it runs before them.
    std::atexit(before_the_driver_exits);
}

Context &Session::context() {
    if (open_context() == nullptr) {
        open_device(false);
    }
    thread_local const FinishAtThreadExit finish;
    return *open_context();
}

Context *Session::open_context() {
    if (process().forked || process().exiting) {
        return nullptr;
    }
    if (own_ == nullptr) {
        own_ = process().slot_of(key_).context;
    }
    return latest_ = own_.get();
}

Context *Session::keep(const std::shared_ptr<Context> &context) {
    if (context != own_ && context != others_[0] && context != others_[1]) {
        others_[others_[0] == nullptr ? 0 : 1] = context;
    }
    return latest_ = context.get();
}

Context *Session::context_of(const Lifeline &lifeline) {
    if (process().forked || process().exiting || !lifeline.end.empty()) {
        return nullptr;
    }
    return keep(lifeline.context.lock());
}

void Session::for_each_context(const std::function<void(Context &)> &action) {
    std::vector<std::shared_ptr<Lifeline>> lifelines;
    for (const auto &[key, slot] : process().slots) {
        if (slot.context != nullptr) {
            lifelines.push_back(slot.context->lifeline);
        }
    }
    for (const std::shared_ptr<Lifeline> &lifeline : lifelines) {
        if (Context *context = context_of(*lifeline)) {
            action(*context);
        }
    }
}

void Session::lose(const VulkanError &error) {
    if (latest_ != nullptr) {
        latest_->queue.lose(error.call(), error.result());
    }
}

void Session::wait_until(const std::function<bool()> &is_over) {
    process().progress.wait(lock_, is_over);
}

void Session::run_unlocked(const std::function<void()> &action) {
    process().progress.notify_all();
    lock_.unlock();
    try {
        action();
    } catch (...) {
        lock_.lock();
        throw;
    }
    lock_.lock();
}

void Session::adopt(Adapter adapter, const Loan &loan) {
    refuse_if_open(key_, "adopt a device");
    const auto [slot, is_new] = process().slots.try_emplace(key_);
    slot->second.adopted.emplace(std::move(adapter), loan);
    try {
        open_device(false);
    } catch (...) {
        slot->second.adopted.reset();
        if (is_new) {
            process().slots.erase(slot);
        }
        throw;
    }
}

void Session::open_own_device() {
    // Even if this fails, the user_context must not fall back on another's device.
    if (process().slots[key_].adopted) {
        refuse_if_open(key_, "open a device");
    }
    open_device(true);
}

void Session::change_setting(const std::string &name, const std::string &value) {
    refuse_if_open(key_, "change a setting");
    Settings::check(name, value);
    process().slots[key_].settings[name] = value;
}

void Session::close() {
    Process &state = process();
    if (state.slots.count(key_) == 0) {
        return;
    }
    if (Context *context = open_context()) {
        const std::shared_ptr<Lifeline> lifeline = context->lifeline;
        try {
            wait(*context, context->queue.last_recorded());
            lifeline->was_closed = true;
        } catch (const Error &) {
            lifeline->was_closed = false;  // it was lost, and closing it is the way out
        }
        retire(*context,
               lifeline->was_closed ? "lanewise_vulkan_close was called" : context->queue.loss());
        state.slots.erase(key_);
        latest_ = nullptr;
        own_.reset();
        // The application destroys its device next, so no other thread may still be using it.
        wait_until([&] { return lifeline->context.expired(); });
    } else if (state.slots[key_].context == nullptr) {
        state.slots.erase(key_);
    }
}

void Session::release_device() {
    Context *context = open_context();
    if (context == nullptr) {
        return;
    }
    context->queue.wait(context->queue.last_recorded());
    context->purge_memory();
    context->pipelines.clear();
    const bool is_ours_alone = own_.use_count() == 2;  // the slot's and this session's
    if (!context->device.is_adopted() && is_ours_alone && !context->buffers.has_allocations()) {
        retire(*context, "halide_device_release closed the device");
    }
}

DeviceInfo Session::selected_device() {
    const Slot &slot = process().slot_of(key_);
    if (slot.context != nullptr || slot.adopted) {
        return slot.context != nullptr ? slot.context->device.adapter().info
                                       : slot.adopted->first.info;
    }
    const std::vector<DeviceInfo> &devices = known_devices(*this);
    return devices[choose_device(devices, Settings::read(slot.settings).device)];
}

void set_context_key(void *(*key_of)(void *user_context)) {
    process().key_of = key_of;
}

void Session::set_loader(PFN_vkGetInstanceProcAddr loader) {
    Process &state = process();
    if (state.instance != nullptr && loader != state.loader) {
        fail("can't change the loader once a device has been opened. Call "
             "lanewise_vulkan_set_loader before the first pipeline runs");
    }
    state.loader = loader;
    state.devices.clear();
}

std::vector<Adapter> Session::list_adapters() const {
    refuse_if_out_of_reach();
    return survey(process());
}

std::vector<DeviceInfo> list_devices() {
    return known_devices(Session());
}

DeviceInfo selected_device(void *user_context) {
    return Session(user_context).selected_device();
}

}  // namespace lanewise::runtime
