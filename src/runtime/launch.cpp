#include "runtime/launch.h"

#include <algorithm>
#include <cstring>

#include "runtime/binding_windows.h"
#include "runtime/buffers.h"
#include "runtime/loop_canary.h"
#include "runtime/padded_copies.h"

namespace lanewise::runtime {
namespace {

using table::word_bytes;

// Where submissions have to be short, a thread with a loop counts as this many.
constexpr uint64_t weight_of_a_loop = 16;

class Launch {
public:
    Launch(Session &session, const TableReader &table, const KernelInfo &kernel,
           const int32_t *grid)
        : session_(session), context_(session.context()), device_(context_.device),
          scratch_(context_.scratch), table_(table), kernel_(kernel), blocks_(grid),
          threads_(grid + axes), windows_(context_, kernel, threads_) {}

    void run(const uint32_t *words, halide_buffer_t *const *buffers, uint32_t *status) {
        Pipeline &pipeline = find_pipeline(words, buffers);
        PaddedCopies copies(context_, scratch_.buffers);
        const uint64_t block_work = work_of_a_block(pipeline);
        tile_grid(blocks_, device_.limits().maxComputeWorkGroupCount,
                  context_.queue.max_command_threads() / block_work, scratch_.parts);
        windows_.split_to_fit(scratch_.parts);

        Canary watch;
        MemoryPool::Lease result, canary;
        if (kernel_.status_words > 0) {
            result = stage_words(status, kernel_.status_words);
        }
        if (pipeline.has_canary) {
            canary = stage_words(&watch, sizeof watch / word_bytes);
        }
        for (const Part &part : scratch_.parts) {
            const MemoryPool::Lease spill = bind(part, result.get(), canary.get());
            record(pipeline, part);
            context_.queue.end_command(part.blocks() * block_work);
        }
        copies.copy_back();

        if (canary) {
            read_back(*canary, &watch, sizeof watch / word_bytes);
        }
        if (watch.died != 0) {
            fail(
                "a thread made more than 65,535 turns in its loops, counting the retries of atomic "
                "updates, and the software driver lavapipe (",
                device_.adapter().info.name,
                ") ends all loops there. Spread the work over more threads, for example with "
                "rfactor(), or use another device");
        }
        if (result) {
            read_back(*result, status, kernel_.status_words);
        }
    }

private:
    /// Also fills the Scratch with the launch's words and buffers. It does that again after a
    /// compile, during which other threads may have used the Scratch.
    Pipeline &find_pipeline(const uint32_t *words, halide_buffer_t *const *buffers) {
        while (true) {
            gather_arguments(words, buffers);
            const VariantInfo &variant = choose_variant();
            check_block_shape(device_, threads_, scratch_.words[variant.shared_bytes_word]);
            if (Pipeline *pipeline =
                    context_.pipelines.find(table_, variant, scratch_.words.data())) {
                return *pipeline;
            }
            context_.pipelines.add_missing(session_, table_, kernel_, variant);
        }
    }

    void gather_arguments(const uint32_t *words, halide_buffer_t *const *buffers) {
        scratch_.buffers.clear();
        for (size_t i = 0; i < kernel_.bindings.size(); i++) {
            const BindingInfo &binding = kernel_.bindings[i];
            try {
                if (binding.role == table::Role::Buffer) {
                    scratch_.buffers.push_back(locate(**buffers++, i));
                }
            } catch (Error &error) {
                error.prefix("buffer ", binding.name, ": ");
                throw;
            }
            if (binding.role == table::Role::Uniforms) {
                device_.check_limit(spilled_words() * word_bytes, "bytes of scalar arguments",
                                    device_.limits().maxUniformBufferRange,
                                    "maxUniformBufferRange");
            }
        }
        scratch_.words.assign(table::first_offset_word + scratch_.buffers.size(), 0);
        scratch_.words.insert(scratch_.words.end(), words,
                              words + (kernel_.word_count - scratch_.words.size()));
        scratch_.words.resize(std::max(kernel_.word_count, table::push_constant_words));
        scratch_.ranges.resize(kernel_.bindings.size());
        windows_.bind_whole();
    }

    BoundBuffer locate(const halide_buffer_t &buffer, size_t binding) {
        const Placement placement = placement_of(session_, buffer);
        if (placement.context != &context_) {
            fail("it is on the device of another user_context");
        }
        const ByteRange range = byte_range(buffer);
        const int64_t element = buffer.type.bytes();
        const int64_t origin = static_cast<int64_t>(placement.allocation->offset) +
                               (range.begin != range.end ? placement.origin : 0);
        if (origin % element != 0) {
            fail("it is not aligned to its ", element, "-byte elements");
        }
        return {binding,
                placement.allocation,
                origin,
                {origin + range.begin, origin + range.end},
                element,
                kernel_.bindings[binding].is_written,
                kernel_.bindings[binding].is_aligned};
    }

    /// If none suits the device, this gives the last, whose error then says what is missing.
    const VariantInfo &choose_variant() const {
        const auto holds = [&](const table::Precondition &precondition) {
            return (scratch_.words[precondition.word] & precondition.mask) == precondition.value;
        };
        const auto allows_wide_loads = [](const BoundBuffer &buffer) {
            return buffer.is_padded_to(table::range_alignment) && !buffer.needs_copy();
        };
        const std::vector<VariantInfo> &variants = kernel_.variants;
        const bool allows_preconditions =
            std::all_of(scratch_.buffers.begin(), scratch_.buffers.end(), allows_wide_loads);
        return *std::find_if(variants.begin(), variants.end() - 1, [&](const VariantInfo &variant) {
            return suits(device_.adapter(), variant) &&
                   scratch_.words[variant.shared_bytes_word] <=
                       device_.limits().maxComputeSharedMemorySize &&
                   (allows_preconditions || variant.preconditions.empty()) &&
                   std::all_of(variant.preconditions.begin(), variant.preconditions.end(), holds);
        });
    }

    uint64_t work_of_a_block(const Pipeline &pipeline) const {
        const bool is_weighted =
            pipeline.has_loop && context_.queue.max_command_threads() != UINT64_MAX;
        return (is_weighted ? weight_of_a_loop : 1) * threads_[0] * threads_[1] * threads_[2];
    }

    uint64_t spilled_words() const { return kernel_.shader_words - table::push_constant_words; }

    MemoryPool::Lease stage_words(const void *words, size_t count) {
        MemoryPool::Lease memory = context_.allocate(
            context_.arguments, round_up(count * word_bytes, table::range_alignment));
        std::memcpy(memory->mapped, words, count * word_bytes);
        context_.arguments.after_host_write(*memory, 0, memory->size);
        return memory;
    }

    void read_back(const Allocation &memory, void *words, size_t count) {
        session_.wait(context_, memory.usage.last_write);
        context_.arguments.before_host_access(memory, 0, memory.size);
        std::memcpy(words, memory.mapped, count * word_bytes);
    }

    /// Fills the Scratch's words, ranges and accesses. Returns the spill buffer, if there is one.
    MemoryPool::Lease bind(const Part &part, Allocation *status, Allocation *canary) {
        scratch_.ranges.resize(kernel_.bindings.size() + (canary != nullptr ? 1 : 0));
        scratch_.accesses.clear();
        windows_.bind(part);
        for (const BoundBuffer &buffer : scratch_.buffers) {
            scratch_.accesses.push_back(
                {&context_.usage_of(*buffer.allocation), buffer.is_written});
        }
        const auto bind_words = [&](size_t binding, Allocation &memory, bool writes) {
            scratch_.ranges[binding] = {memory.buffer, memory.offset, memory.size};
            scratch_.accesses.push_back({&memory.usage, writes});
        };
        MemoryPool::Lease spill;
        for (size_t i = 0; i < kernel_.bindings.size(); i++) {
            if (kernel_.bindings[i].role == table::Role::Status) {
                bind_words(i, *status, true);
            } else if (kernel_.bindings[i].role != table::Role::Buffer) {
                spill = stage_words(&scratch_.words[table::push_constant_words], spilled_words());
                bind_words(i, *spill, false);
            }
        }
        if (canary != nullptr) {
            bind_words(kernel_.bindings.size(), *canary, true);
        }
        return spill;
    }

    void record(Pipeline &pipeline, const Part &part) {
        Dispatch dispatch{pipeline.handle.get(), pipeline.layout, {}, part.count};
        std::copy_n(scratch_.words.begin(), dispatch.words.size(), dispatch.words.begin());
        context_.queue.dispatch(dispatch, scratch_.ranges, scratch_.accesses,
                                {kernel_.name, &part == &scratch_.parts.back()});
        pipeline.last_use = context_.queue.last_recorded();
    }

    Session &session_;
    Context &context_;
    const Device &device_;
    Scratch &scratch_;
    const TableReader &table_;
    const KernelInfo &kernel_;
    const int32_t *blocks_;
    const int32_t *threads_;
    BindingWindows windows_;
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
