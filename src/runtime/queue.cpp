#include "runtime/queue.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace lanewise::runtime {
namespace {

// A submission costs about as much as recording several dispatches, but the device can't start
// on a batch until it is submitted. So small commands go in groups, and a large one goes at once.
constexpr uint32_t commands_per_batch = 16, most_commands_per_batch = 64;
constexpr uint64_t work_per_batch = uint64_t{1} << 20;
// The host can record this many large kernels while the device runs one.
constexpr uint64_t growth = 3;

// A GPU that isn't discrete also draws the screen, and its watchdog may time a whole submission.
constexpr uint64_t usual_submission_threads = uint64_t{1} << 22;

// The batches that may be in flight. An application has a few frames in flight, and must not wait.
constexpr size_t own_ring_size = 16, adopted_ring_size = 64;

constexpr uint64_t forever = UINT64_MAX;

// A thread that sleeps on a fence can wake a tenth of a millisecond late. Past this wait, that is
// too little to spend a core on.
constexpr std::chrono::milliseconds longest_poll{10};

VkResult wait_for(const Device &device, VkFence fence) {
    // Any other device shares its power budget, or its very cores, with this thread.
    if (device.settings().spin.value_or(device.adapter().is_discrete())) {
        const auto deadline = std::chrono::steady_clock::now() + longest_poll;
        while (std::chrono::steady_clock::now() < deadline) {
            const VkResult result =
                device.vk.vkWaitForFences(device.handle(), 1, &fence, VK_TRUE, 0);
            if (result != VK_TIMEOUT) {
                return result;
            }
            std::this_thread::yield();
        }
    }
    return device.vk.vkWaitForFences(device.handle(), 1, &fence, VK_TRUE, forever);
}

uint64_t submission_threads(const Device &device) {
    const uint64_t threads = device.settings().submission_threads.value_or(
        device.adapter().is_discrete() ? 0 : usual_submission_threads);
    return threads != 0 ? threads : UINT64_MAX;
}

}  // namespace

Batch::Batch(const Device &device) : descriptor_sets(device) {
    auto pool_info = tagged<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pool_info.flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT;
    pool_info.queueFamilyIndex = device.adapter().queue_family;
    pool = LANEWISE_VK_CREATE(CommandPool, device, pool_info);

    auto info = tagged<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    info.commandPool = pool.get();
    info.commandBufferCount = 1;
    LANEWISE_VK(device, vkAllocateCommandBuffers, device.handle(), &info, &commands);

    fence = LANEWISE_VK_CREATE(Fence, device,
                               tagged<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO));
    if (device.adapter().has_events) {
        receipt = LANEWISE_VK_CREATE(
            Event, device, tagged<VkEventCreateInfo>(VK_STRUCTURE_TYPE_EVENT_CREATE_INFO));
    }
    if (device.settings().profile) {
        profiler.emplace(device, most_commands_per_batch);
    }
}

Queue::Queue(const Device &device)
    : device_(device), max_command_threads_(submission_threads(device)),
      ring_(device.is_adopted() ? adopted_ring_size : own_ring_size) {}

void Queue::dispatch(const Dispatch &dispatch, const std::vector<VkDescriptorBufferInfo> &ranges,
                     const std::vector<MemoryAccess> &accesses, const TimedPart &part) {
    enter(Stage::Compute);
    const uint64_t epoch = first_free_epoch(accesses.data(), accesses.size());
    dispatches_.add(epoch, dispatch, ranges, *open_);
    note(accesses.data(), accesses.size(), epoch);
    if (open_->profiler) {
        open_->profiler->start(open_->commands, part.kernel, part.is_last);
        record_dispatches();
        open_->profiler->stop(open_->commands);
    }
}

VkCommandBuffer Queue::begin_copy(const MemoryAccess *accesses, size_t count) {
    enter(Stage::Transfer);
    if (first_free_epoch(accesses, count) > epoch_) {
        barrier(false);
    }
    note(accesses, count, epoch_);
    return open_->commands;
}

void Queue::enter(Stage stage) {
    refuse_if_lost();
    if (open_ == nullptr) {
        open();
    }
    // Barriers within a stage name only that stage, so leaving it needs one that names both.
    if (commands_ > 0 && (stage != stage_ || open_->profiler)) {
        record_dispatches();
        barrier(true);
    }
    stage_ = stage;
}

uint64_t Queue::first_free_epoch(const MemoryAccess *accesses, size_t count) const {
    uint64_t epoch = epoch_;
    std::for_each(accesses, accesses + count, [&](const MemoryAccess &access) {
        epoch = std::max(epoch,
                         (access.writes ? access.usage->use_epoch : access.usage->write_epoch) + 1);
    });
    return epoch;
}

void Queue::note(const MemoryAccess *accesses, size_t count, uint64_t epoch) {
    last_epoch_ = std::max(last_epoch_, epoch);
    std::for_each(accesses, accesses + count, [&](const MemoryAccess &access) {
        access.usage->last_use = last_recorded();
        access.usage->use_epoch = std::max(access.usage->use_epoch, epoch);
        if (access.writes) {
            access.usage->last_write = last_recorded();
            access.usage->write_epoch = epoch;
            writes_for_host_ |= access.usage->host_visible;
            open_->has_results |= access.usage->host_visible && device_.adapter().has_events;
        }
    });
}

void Queue::record_dispatches() {
    dispatches_.record(epoch_, open_->commands);
    while (epoch_ < last_epoch_) {
        barrier(false);
        dispatches_.record(epoch_, open_->commands);
    }
    dispatches_.clear();
}

void Queue::end_command(uint64_t work) {
    commands_++;
    work_ += std::min(work, work_per_batch);
    if (commands_ < commands_per_batch && work_ < std::min(work_per_batch, max_command_threads_)) {
        return;
    }
    // The device idles between batches. So while it has kernels to run, batches grow, unless
    // submissions must be short. A copy goes at once: the host is waiting to reuse its memory.
    const bool may_grow = stage_ == Stage::Compute && max_command_threads_ == UINT64_MAX;
    const uint64_t backlog = may_grow && backlog_ > 0 && !has_finished(submitted_) ? backlog_ : 0;
    const uint64_t most_commands =
        std::min<uint64_t>(commands_per_batch * backlog / work_per_batch, most_commands_per_batch);
    if (commands_ >= std::max<uint64_t>(most_commands, commands_per_batch) ||
        work_ > backlog * growth) {
        submit();
        backlog_ = may_grow ? backlog + work_ : 0;
    }
}

void Queue::submit() {
    refuse_if_lost();
    backlog_ = 0;
    if (open_ != nullptr) {
        submit_open_batch(nullptr);
    }
}

void Queue::wait_for_semaphore(SemaphoreValue semaphore) {
    refuse_if_lost();
    if (open_ != nullptr && commands_ > 0) {
        submit();  // the semaphore's signal may depend on those commands
    }
    if (open_ == nullptr) {
        open();
    }
    // First, so that the lists keep one length if memory runs out.
    awaited_.reserve(awaited_.size() + 1);
    awaited_values_.reserve(awaited_.size() + 1);
    awaited_stages_.reserve(awaited_.size() + 1);
    awaited_.push_back(semaphore.semaphore);
    awaited_values_.push_back(semaphore.value);
    awaited_stages_.push_back(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

void Queue::signal_semaphore(SemaphoreValue semaphore) {
    refuse_if_lost();
    if (open_ == nullptr) {
        open();
    }
    submit_open_batch(&semaphore);
}

void Queue::submit_open_batch(const SemaphoreValue *signal) {
    record_dispatches();
    // So that no later batch conflicts with this one.
    device_.is_adopted() ? barrier_with_application() : barrier(true);
    if (open_->has_results) {
        device_.vk.vkCmdSetEvent(open_->commands, open_->receipt.get(),
                                 VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    }
    check_or_lose("vkEndCommandBuffer", device_.vk.vkEndCommandBuffer(open_->commands));

    auto info = tagged<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    auto values =
        tagged<VkTimelineSemaphoreSubmitInfo>(VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    info.commandBufferCount = 1;
    info.pCommandBuffers = &open_->commands;
    info.waitSemaphoreCount = values.waitSemaphoreValueCount =
        static_cast<uint32_t>(awaited_.size());
    info.pWaitSemaphores = awaited_.data();
    info.pWaitDstStageMask = awaited_stages_.data();
    values.pWaitSemaphoreValues = awaited_values_.data();
    if (signal != nullptr) {
        info.signalSemaphoreCount = values.signalSemaphoreValueCount = 1;
        info.pSignalSemaphores = &signal->semaphore;
        values.pSignalSemaphoreValues = &signal->value;
    }
    // A device that has no timeline semaphores does not know that structure.
    if ((signal != nullptr && signal->value != 0) ||
        std::any_of(awaited_values_.begin(), awaited_values_.end(),
                    [](uint64_t value) { return value != 0; })) {
        info.pNext = &values;
    }
    check_or_lose("vkQueueSubmit", device_.submit(info, open_->fence.get()));
    awaited_.clear();
    awaited_values_.clear();
    awaited_stages_.clear();
    open_->submitted = true;
    open_ = nullptr;
    submitted_++;
}

void Queue::wait(Serial serial, std::unique_lock<std::mutex> *lock) {
    refuse_if_lost();
    if (serial <= finished_) {
        return;
    }
    backlog_ = 0;
    if (serial > submitted_) {
        submit();
    }
    Batch &batch = *slot(serial);
    batch.waiters++;
    if (lock != nullptr) {
        lock->unlock();
    }
    const VkResult result = wait_for(device_, batch.fence.get());
    batch.waiters--;
    if (lock != nullptr) {
        lock->lock();
    }
    check_or_lose("vkWaitForFences", result);
    refuse_if_lost();
    retire(serial);
}

bool Queue::has_finished(Serial serial) {
    if (serial > finished_ && serial <= submitted_) {
        const VkResult result =
            device_.vk.vkGetFenceStatus(device_.handle(), slot(serial)->fence.get());
        if (result != VK_NOT_READY) {
            check_or_lose("vkGetFenceStatus", result);
            retire(serial);
        }
    }
    return serial <= finished_;
}

void Queue::drain() {
    if (!device_.is_adopted()) {
        device_.vk.vkDeviceWaitIdle(device_.handle());
        return;
    }
    for (const std::optional<Batch> &batch : ring_) {
        if (batch && batch->submitted) {
            device_.vk.vkWaitForFences(device_.handle(), 1, &batch->fence.get(), VK_TRUE, forever);
        }
    }
}

void Queue::open() {
    const Serial serial = submitted_ + 1;
    std::optional<Batch> &batch = slot(serial);
    if (!batch) {
        batch.emplace(device_);
    }
    const VkFence &fence = batch->fence.get();
    if (batch->submitted) {
        // This wait also bounds how far the host runs ahead of the device.
        check_or_lose("vkWaitForFences",
                      device_.vk.vkWaitForFences(device_.handle(), 1, &fence, VK_TRUE, forever));
        retire(serial - ring_.size());
        while (batch->waiters > 0) {
            std::this_thread::yield();  // the fence is signalled, so they are on their way out
        }
        batch->submitted = false;  // now, since a reset that fails may still clear the fence
    }
    LANEWISE_VK(device_, vkResetFences, device_.handle(), 1, &fence);
    if (batch->has_results) {
        LANEWISE_VK(device_, vkResetEvent, device_.handle(), batch->receipt.get());
        batch->has_results = false;
    }
    LANEWISE_VK(device_, vkResetCommandPool, device_.handle(), batch->pool.get(), 0);
    batch->descriptor_sets.reset();
    auto info = tagged<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    LANEWISE_VK(device_, vkBeginCommandBuffer, batch->commands, &info);
    // The last call's final batch is still waiting for its turn.
    if (backlog_ == 0 && max_command_threads_ == UINT64_MAX && submitted_ > 1 &&
        !has_finished(submitted_ - 1)) {
        backlog_ = work_;
    }
    open_ = &*batch;
    commands_ = 0;
    work_ = 0;
    if (device_.is_adopted()) {
        barrier_with_application();
    }
}

void Queue::barrier(bool all_stages) {
    auto memory = tagged<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
    VkPipelineStageFlags before = 0;
    if (all_stages || stage_ == Stage::Compute) {
        before |= VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
        memory.srcAccessMask |= VK_ACCESS_SHADER_WRITE_BIT;
        memory.dstAccessMask |= VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
    }
    if (all_stages || stage_ == Stage::Transfer) {
        before |= VK_PIPELINE_STAGE_TRANSFER_BIT;
        memory.srcAccessMask |= VK_ACCESS_TRANSFER_WRITE_BIT;
        memory.dstAccessMask |= VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
    }
    VkPipelineStageFlags after = before;
    if (all_stages && std::exchange(writes_for_host_, false)) {
        after |= VK_PIPELINE_STAGE_HOST_BIT;
        memory.dstAccessMask |= VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT;
    }
    device_.vk.vkCmdPipelineBarrier(open_->commands, before, after, 0, 1, &memory, 0, nullptr, 0,
                                    nullptr);
    epoch_++;
}

/// The application's commands on the queue may use the same memory, in any stage.
void Queue::barrier_with_application() {
    auto memory = tagged<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
    memory.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
    memory.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT |
                           VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT;
    device_.vk.vkCmdPipelineBarrier(open_->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                                    0, 1, &memory, 0, nullptr, 0, nullptr);
    writes_for_host_ = false;
    epoch_++;
}

void Queue::retire(Serial serial) {
    while (finished_ < serial) {
        Batch &batch = *slot(++finished_);
        if (batch.has_results) {
            const VkResult status =
                device_.vk.vkGetEventStatus(device_.handle(), batch.receipt.get());
            if (status == VK_EVENT_RESET) {
                check_or_lose("a batch that vkWaitForFences called finished", VK_ERROR_DEVICE_LOST);
            }
            check_or_lose("vkGetEventStatus", status == VK_EVENT_SET ? VK_SUCCESS : status);
        }
        if (batch.profiler) {
            batch.profiler->report(profiled_nanoseconds_);
        }
    }
}

void Queue::lose(const char *call, VkResult result) {
    if (loss_.empty()) {
        loss_ = VulkanError(call, result).what();
    }
}

void Queue::check_or_lose(const char *call, VkResult result) {
    if (result != VK_SUCCESS) {
        lose(call, result);
    }
    check(call, result);
}

void Queue::refuse_if_lost() const {
    if (!loss_.empty()) {
        fail("the device's work was lost when ", loss_);
    }
}

}  // namespace lanewise::runtime
