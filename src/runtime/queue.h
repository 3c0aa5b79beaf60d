#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/descriptors.h"
#include "runtime/device.h"
#include "runtime/dispatch_list.h"
#include "runtime/profiler.h"

namespace lanewise::runtime {

/// Batches are numbered from one in the order that they run. Zero has always finished.
using Serial = uint64_t;

/// What the queue knows of a piece of memory. An epoch is the stretch between two barriers.
struct Usage {
    Serial last_use = 0;
    Serial last_write = 0;
    uint64_t use_epoch = 0;
    uint64_t write_epoch = 0;
    bool host_visible = false;
};

struct MemoryAccess {
    Usage *usage;
    bool writes;
};

/// A command buffer, and what must live until it has run.
struct Batch {
    explicit Batch(const Device &device);

    Owned<VkCommandPool> pool;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    Owned<VkFence> fence;
    // A wait on a lost device may succeed. So a batch with results for the host ends by setting
    // this, on a device that has events.
    Owned<VkEvent> receipt;
    bool has_results = false;
    DescriptorSets descriptor_sets;
    std::optional<Profiler> profiler;
    bool submitted = false;
    std::atomic<int> waiters{0};  // threads that wait on the fence without the runtime's lock
};

/// A semaphore of the application's. The value is zero for a binary one.
struct SemaphoreValue {
    VkSemaphore semaphore;
    uint64_t value;
};

/// Records commands into batches, with barriers where they conflict, and submits the batches.
///
/// If a submission or a wait fails, recorded work may never run. The queue is then lost, and
/// refuses all further use.
class Queue {
public:
    /// What LANEWISE_PROFILE reports a dispatch as.
    struct TimedPart {
        std::string_view kernel;
        bool is_last;
    };

    explicit Queue(const Device &device);

    // A command is ordered after all earlier ones that conflict with it. It is one of these two
    // calls, and then `end_command`.

    void dispatch(const Dispatch &dispatch, const std::vector<VkDescriptorBufferInfo> &ranges,
                  const std::vector<MemoryAccess> &accesses, const TimedPart &part);

    /// Returns the command buffer to record one copy into.
    VkCommandBuffer begin_copy(const MemoryAccess *accesses, size_t count);

    /// Submits the batch if it is worth starting. `work` is the command's threads or bytes.
    void end_command(uint64_t work);

    /// The most threads that one command should have, so that no submission runs for too long.
    uint64_t max_command_threads() const { return max_command_threads_; }

    /// Submits what has been recorded, without waiting for it.
    void submit();

    /// Makes all later commands wait for `semaphore`.
    void wait_for_semaphore(SemaphoreValue semaphore);

    /// Submits, and has `semaphore` signalled once all earlier commands have run.
    void signal_semaphore(SemaphoreValue semaphore);

    /// Waits until batch `serial` has run. `lock`, if given, is released meanwhile.
    void wait(Serial serial, std::unique_lock<std::mutex> *lock = nullptr);
    bool has_finished(Serial serial);

    /// Waits until nothing that was submitted can still run, on a lost queue too. Never throws.
    void drain();

    Serial last_recorded() const { return submitted_ + (open_ != nullptr ? 1 : 0); }
    Serial last_submitted() const { return submitted_; }

    /// Refuses all further use. The first cause is kept.
    void lose(const char *call, VkResult result);

    /// Why the queue was lost; empty while it works.
    const std::string &loss() const { return loss_; }

private:
    enum class Stage : uint8_t { Compute, Transfer };

    std::optional<Batch> &slot(Serial serial) { return ring_[serial % ring_.size()]; }
    void open();
    void enter(Stage stage);
    uint64_t first_free_epoch(const MemoryAccess *accesses, size_t count) const;
    void note(const MemoryAccess *accesses, size_t count, uint64_t epoch);
    void record_dispatches();
    void submit_open_batch(const SemaphoreValue *signal);
    void barrier(bool all_stages);
    void barrier_with_application();
    void retire(Serial serial);
    void check_or_lose(const char *call, VkResult result);
    void refuse_if_lost() const;

    const Device &device_;
    uint64_t max_command_threads_;
    std::vector<std::optional<Batch>> ring_;
    Serial submitted_ = 0;
    Serial finished_ = 0;
    uint64_t epoch_ = 1;       // at the end of the open batch's command buffer
    uint64_t last_epoch_ = 1;  // of any command, be it recorded or only listed
    std::string loss_;
    double profiled_nanoseconds_ = 0;

    Batch *open_ = nullptr;
    DispatchList dispatches_{device_};
    Stage stage_ = Stage::Compute;
    uint32_t commands_ = 0;
    uint64_t work_ = 0;
    uint64_t backlog_ = 0;  // the work that the device is taken to have before it
    bool writes_for_host_ = false;

    // What the open batch waits for, as the three lists that vkQueueSubmit takes.
    std::vector<VkSemaphore> awaited_;
    std::vector<uint64_t> awaited_values_;
    std::vector<VkPipelineStageFlags> awaited_stages_;
};

}  // namespace lanewise::runtime
