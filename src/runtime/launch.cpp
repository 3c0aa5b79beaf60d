#include "runtime/launch.h"

#include <algorithm>
#include <cstring>

#include "runtime/buffers.h"
#include "runtime/copy_plan.h"
#include "runtime/loop_canary.h"

namespace lanewise::runtime {
namespace {

constexpr uint32_t word_bytes = sizeof(uint32_t);
constexpr size_t axes = 3;

class Launch {
public:
    Launch(Session &session, const TableReader &table, const KernelInfo &kernel,
           const int32_t *grid)
        : session_(session), context_(session.context()), scratch_(context_.scratch),
          limits_(context_.device.limits()), table_(table), kernel_(kernel), blocks_(grid),
          threads_(grid + axes) {}

    void run(const uint32_t *words, halide_buffer_t *const *buffers, uint32_t *status) {
        check_threads();
        check_limit(kernel_.bindings.size(), "storage buffers",
                    limits_.maxPerStageDescriptorStorageBuffers,
                    "maxPerStageDescriptorStorageBuffers");
        check_limit(kernel_.bindings.size(), "storage buffers", limits_.maxPerStageResources,
                    "maxPerStageResources");
        gather_arguments(words, buffers);
        const VariantInfo &variant = choose_variant();
        check_limit(scratch_.words[variant.shared_bytes_word], "bytes of shared memory",
                    limits_.maxComputeSharedMemorySize, "maxComputeSharedMemorySize");
        Pipeline &pipeline =
            context_.pipelines.find(table_, kernel_, variant, scratch_.words.data());

        MemoryPool::Lease spill, result, canary;
        for (size_t i = 0; i < kernel_.bindings.size(); i++) {
            if (kernel_.bindings[i].role == table::Role::Spill) {
                spill = bind_words(i, &scratch_.words[table::push_constant_words],
                                   kernel_.shader_words - table::push_constant_words, false);
            } else if (kernel_.bindings[i].role == table::Role::Status) {
                result = bind_words(i, status, kernel_.status_words, true);
            }
        }
        Canary watch;
        if (pipeline.has_canary) {
            scratch_.ranges.emplace_back();
            canary = bind_words(kernel_.bindings.size(), &watch, sizeof watch / word_bytes, true);
        }
        record(pipeline);

        if (canary) {
            read_back(*canary, &watch, sizeof watch / word_bytes);
        }
        if (watch.died != 0) {
            fail(
                "a thread made more than 65,535 turns in its loops, counting the retries of atomic "
                "updates, and the software driver lavapipe (",
                context_.device.adapter().info.name,
                ") ends all loops there. Spread the work over more threads, for example with "
                "rfactor(), or use another device");
        }
        if (result) {
            read_back(*result, status, kernel_.status_words);
        }
    }

private:
    void read_back(const Allocation &memory, void *words, size_t count) {
        session_.wait(memory.usage.last_write);
        context_.arguments.before_host_access(memory, 0, memory.size);
        std::memcpy(words, memory.mapped, count * word_bytes);
    }

    void check_limit(uint64_t value, const char *unit, uint64_t limit, const char *name) const {
        if (value > limit) {
            fail("it needs ", value, " ", unit, ", but the limit on ",
                 context_.device.adapter().info.name, " is ", limit, " (", name, ")");
        }
    }

    uint64_t threads_per_block() const {
        return static_cast<uint64_t>(threads_[0]) * threads_[1] * threads_[2];
    }

    void check_threads() const {
        constexpr std::array<const char *, axes> units{
            "threads a block in x", "threads a block in y", "threads a block in z"};
        for (size_t axis = 0; axis < axes; axis++) {
            check_limit(threads_[axis], units[axis], limits_.maxComputeWorkGroupSize[axis],
                        "maxComputeWorkGroupSize");
        }
        check_limit(threads_per_block(), "threads a block", limits_.maxComputeWorkGroupInvocations,
                    "maxComputeWorkGroupInvocations");
    }

    void gather_arguments(const uint32_t *words, halide_buffer_t *const *buffers) {
        scratch_.accesses.clear();
        scratch_.ranges.assign(kernel_.bindings.size(), {});
        scratch_.words.assign(table::first_offset_word, 0);
        for (size_t i = 0; i < kernel_.bindings.size(); i++) {
            const BindingInfo &binding = kernel_.bindings[i];
            try {
                if (binding.role == table::Role::Buffer) {
                    bind_buffer(i, **buffers++, binding.is_written);
                }
            } catch (Error &error) {
                error.prefix("buffer ", binding.name, ": ");
                throw;
            }
        }
        scratch_.words.insert(scratch_.words.end(), words,
                              words + (kernel_.word_count - scratch_.words.size()));
        scratch_.words.resize(std::max(kernel_.word_count, table::push_constant_words));
    }

    void bind_buffer(size_t binding, const halide_buffer_t &buffer, bool writes) {
        const auto [allocation, origin] = placement_of(session_, buffer);
        const ByteRange range = byte_range(buffer);
        const int64_t element = buffer.type.bytes();
        uint64_t begin = 0;
        uint64_t end = table::range_alignment;
        int64_t offset = 0;
        if (range.begin != range.end) {
            begin = round_down(origin + range.begin,
                               std::max<uint64_t>(limits_.minStorageBufferOffsetAlignment,
                                                  table::range_alignment));
            end = round_up(origin + range.end, table::range_alignment);
            offset = origin - static_cast<int64_t>(begin);
        }
        check_limit(end - begin, "bytes in one binding", limits_.maxStorageBufferRange,
                    "maxStorageBufferRange");
        check_limit((end - begin) / element, "elements in one binding", uint64_t{INT32_MAX} + 1,
                    "32-bit indices");
        if (offset % element != 0) {
            fail("it is not aligned to its ", element, "-byte elements");
        }
        scratch_.words.push_back(static_cast<uint32_t>(offset / element));
        scratch_.ranges[binding] = {allocation->buffer, allocation->offset + begin, end - begin};
        scratch_.accesses.push_back({&allocation->usage, writes});
    }

    MemoryPool::Lease bind_words(size_t binding, const void *words, size_t count, bool writes) {
        MemoryPool::Lease memory = context_.allocate(
            context_.arguments, round_up(count * word_bytes, table::range_alignment));
        std::memcpy(memory->mapped, words, count * word_bytes);
        context_.arguments.after_host_write(*memory, 0, memory->size);
        scratch_.ranges[binding] = {memory->buffer, memory->offset, memory->size};
        scratch_.accesses.push_back({&memory->usage, writes});
        return memory;
    }

    /// If none suits the device, this gives the last, whose error then says what is missing.
    const VariantInfo &choose_variant() const {
        const auto holds = [&](const table::Precondition &precondition) {
            return (scratch_.words[precondition.word] & precondition.mask) == precondition.value;
        };
        const std::vector<VariantInfo> &variants = kernel_.variants;
        return *std::find_if(variants.begin(), variants.end() - 1, [&](const VariantInfo &variant) {
            return suits(context_.device.adapter(), variant) &&
                   std::all_of(variant.preconditions.begin(), variant.preconditions.end(), holds);
        });
    }

    void record(Pipeline &pipeline) {
        Queue &queue = context_.queue;
        Batch &batch = queue.begin_command(Queue::Stage::Compute, scratch_.accesses.data(),
                                           scratch_.accesses.size());
        pipeline.last_use = queue.last_recorded();
        vkCmdBindPipeline(batch.commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle.get());
        bind_descriptors(batch, *pipeline.layout);
        if (batch.profiler) {
            batch.profiler->start(batch.commands, kernel_.name);
        }
        dispatch_in_parts(batch.commands, pipeline.layout->pipeline.get());
        if (batch.profiler) {
            batch.profiler->stop(batch.commands);
        }
        queue.end_command(threads_per_block() * blocks_[0] * blocks_[1] * blocks_[2]);
    }

    void bind_descriptors(Batch &batch, const Layout &layout) {
        const auto count = static_cast<uint32_t>(scratch_.ranges.size());
        if (count == 0) {
            return;
        }
        auto write = tagged<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
        write.descriptorCount = 1;
        write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
        if (!layout.pushes_descriptors) {
            write.dstSet = batch.descriptor_sets.allocate(layout.set.get(), count);
        }
        std::vector<VkWriteDescriptorSet> &writes = scratch_.descriptors;
        writes.assign(count, write);
        for (uint32_t i = 0; i < count; i++) {
            writes[i].dstBinding = i;
            writes[i].pBufferInfo = &scratch_.ranges[i];
        }
        if (layout.pushes_descriptors) {
            vkCmdPushDescriptorSetKHR(batch.commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                      layout.pipeline.get(), 0, count, writes.data());
        } else {
            vkUpdateDescriptorSets(context_.device.handle(), count, writes.data(), 0, nullptr);
            vkCmdBindDescriptorSets(batch.commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                    layout.pipeline.get(), 0, 1, &write.dstSet, 0, nullptr);
        }
    }

    void dispatch_in_parts(VkCommandBuffer commands, VkPipelineLayout layout) {
        uint32_t *const first = &scratch_.words[table::first_block_word];
        const auto part = [&](size_t axis) {
            return std::min(blocks_[axis] - first[axis], limits_.maxComputeWorkGroupCount[axis]);
        };
        bool is_first_part = true;
        for (first[2] = 0; part(2) > 0; first[2] += part(2)) {
            for (first[1] = 0; part(1) > 0; first[1] += part(1)) {
                for (first[0] = 0; part(0) > 0; first[0] += part(0)) {
                    // Parts write different elements, but of the same bound range, which a
                    // validation layer can't tell from a race.
                    if (!std::exchange(is_first_part, false)) {
                        context_.queue.order_within_command();
                    }
                    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                       table::push_constant_words * word_bytes,
                                       scratch_.words.data());
                    vkCmdDispatch(commands, part(0), part(1), part(2));
                }
            }
        }
    }

    Session &session_;
    Context &context_;
    Scratch &scratch_;
    const VkPhysicalDeviceLimits &limits_;
    const TableReader &table_;
    const KernelInfo &kernel_;
    const int32_t *blocks_;
    const int32_t *threads_;
};

}  // namespace

void launch_kernel(Session &session, const TableReader &table, int32_t index, const int32_t *grid,
                   const uint32_t *words, halide_buffer_t *const *buffers, uint32_t *status) {
    // The launch may wait without the lock, and another thread may then empty the cache.
    const auto known = session.context().pipelines.kernels_of(table);
    const std::vector<KernelInfo> &kernels = *known;
    if (static_cast<size_t>(index) >= kernels.size()) {
        fail("a launch asks for kernel ", index, " of a table of ", kernels.size());
    }
    const KernelInfo &kernel = kernels[index];
    std::fill_n(status, kernel.status_words, 0);
    // As on the CPU, a loop without a positive extent runs nothing.
    if (std::any_of(grid, grid + 2 * axes, [](int32_t extent) { return extent <= 0; })) {
        return;
    }
    try {
        Launch(session, table, kernel, grid).run(words, buffers, status);
    } catch (Error &error) {
        error.prefix("can't run kernel ", kernel.name, ": ");
        throw;
    }
}

}  // namespace lanewise::runtime
