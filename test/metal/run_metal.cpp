// Runs a threadgroup as coroutines, which take turns at its barriers and SIMD functions.
#include "metal/compile_metal.h"
#include "printers/drivers.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <stdexcept>

namespace lanewise::test {
namespace {

using stand_in::Region;
using stand_in::simd_width;

constexpr uint32_t most_threads = 1024;
constexpr uint32_t most_threadgroup_bytes = 32 << 10;
constexpr size_t most_buffers = 31;

// Unoptimized code gives each value a slot of its own.
constexpr size_t stack_bytes = 8 << 20;

char *stack_of(size_t thread) {
    static auto *const stacks =
        static_cast<char *>(mmap(nullptr, most_threads * stack_bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    return stacks + thread * stack_bytes;
}

Region region_of(std::string &bytes, size_t offset = 0) {
    return {bytes.data() + offset, bytes.data() + bytes.size()};
}

/// At least 16 bytes are allocated, which makes the string's data aligned.
std::string garbage(size_t bytes) {
    std::string memory(std::max<size_t>(bytes, 16), '\xcd');
    memory.resize(bytes);
    return memory;
}

class Threadgroup {
public:
    Threadgroup(const Launch &launch, stand_in::Entry entry, uint32_t threads)
        : launch_(launch), entry_(entry), words_(launch.scalars), threads_(threads) {
        current_group = this;
    }

    void run(const std::array<uint32_t, 3> &block) {
        arrays_.clear();
        launch_memory_ = garbage(launch_.shared_bytes);
        for (uint32_t i = 0; i < threads_.size(); i++) {
            start(i, block);
        }
        do {
            // The order changes from block to block, so that a missing barrier shows.
            const bool is_reversed = (block[0] + block[1]) % 2 == 1;
            for (size_t i = 0; i < threads_.size(); i++) {
                resume(threads_[is_reversed ? threads_.size() - 1 - i : i]);
            }
        } while (release_simd_functions() || release_barrier());
    }

private:
    enum State { Ready, AtBarrier, AtSimdFunction, Ended };

    struct Coroutine {
        ucontext_t context;
        stand_in::Inputs inputs;
        State state;
        int line;
        unsigned value, *all, active;  // of a SIMD function
    };

    void start(uint32_t i, const std::array<uint32_t, 3> &block) {
        const std::array<uint32_t, 3> &size = launch_.threads;
        Coroutine &thread = threads_[i];
        thread.inputs = {{block[0], block[1], block[2]},
                         {i % size[0], i / size[0] % size[1], i / size[0] / size[1]},
                         simd_width,
                         i % simd_width,
                         i / simd_width};
        thread.state = Ready;
        getcontext(&thread.context);
        thread.context.uc_stack = {stack_of(i), 0, stack_bytes};
        const auto body = [] {
            current_group->entry_(host, current_group->running_->inputs);
            suspend(Ended, 0);
        };
        makecontext(&thread.context, body, 0);
    }

    void resume(Coroutine &thread) {
        if (thread.state == Ready) {
            running_ = &thread;
            swapcontext(&scheduler_, &thread.context);
        }
        if (fault_) {
            throw std::runtime_error(fault_);
        }
    }

    static void suspend(State state, int line) {
        Coroutine &thread = *current_group->running_;
        thread.state = state;
        thread.line = line;
        swapcontext(&thread.context, &current_group->scheduler_);
    }

    /// In each SIMD group, the threads at the earliest function go on together.
    bool release_simd_functions() {
        bool has_released = false;
        for (size_t first = 0; first < threads_.size(); first += simd_width) {
            std::map<int, std::vector<Coroutine *>> by_line;
            for (size_t i = first; i < std::min(first + simd_width, threads_.size()); i++) {
                if (threads_[i].state == AtSimdFunction) {
                    by_line[threads_[i].line].push_back(&threads_[i]);
                }
            }
            if (!by_line.empty()) {
                exchange_between(by_line.begin()->second);
                has_released = true;
            }
        }
        return has_released;
    }

    static void exchange_between(const std::vector<Coroutine *> &threads) {
        for (Coroutine *reader : threads) {
            reader->state = Ready;
            reader->active = 0;
            for (const Coroutine *writer : threads) {
                reader->all[writer->inputs.thread_index_in_simdgroup] = writer->value;
                reader->active |= 1U << writer->inputs.thread_index_in_simdgroup;
            }
        }
    }

    bool release_barrier() {
        const State state = threads_[0].state;
        const int line = threads_[0].line;
        for (Coroutine &thread : threads_) {
            if (std::exchange(thread.state, Ready) != state || thread.line != line) {
                throw std::runtime_error("a barrier is reached by only some of a threadgroup");
            }
        }
        return state == AtBarrier;
    }

    static void fail(const char *why) {
        current_group->fault_ = why;
        suspend(Ended, 0);
    }

    static unsigned exchange(int line, unsigned value, unsigned *all) {
        Coroutine &thread = *current_group->running_;
        thread.value = value;
        thread.all = all;
        suspend(AtSimdFunction, line);
        return thread.active;
    }

    static Region array(int line, unsigned bytes) {
        std::map<int, std::string> &arrays = current_group->arrays_;
        if (arrays.count(line) == 0) {
            arrays[line] = garbage(bytes);
            size_t total = current_group->launch_memory_.size();
            for (const auto &[declaration, memory] : arrays) {
                total += memory.size();
            }
            if (total > most_threadgroup_bytes) {
                fail("the kernel has too much threadgroup memory");
            }
        }
        return region_of(arrays[line]);
    }

    /// Halide's runtime binds the scalars first.
    static Region buffer(int index) {
        std::vector<uint32_t> &words = current_group->words_;
        const Launch &launch = current_group->launch_;
        if (index == 0 && !words.empty()) {
            auto *const begin = reinterpret_cast<char *>(words.data());
            return {begin, begin + words.size() * sizeof words[0]};
        }
        const size_t i = index - (words.empty() ? 0 : 1);
        if (i >= launch.buffers.size()) {
            fail("the kernel has a buffer that is not bound");
        }
        return region_of(*launch.buffers[i].memory, launch.buffers[i].offset);
    }

    static Region launch_memory(int /*index*/) { return region_of(current_group->launch_memory_); }
    static void wait_at_barrier(int line) { suspend(AtBarrier, line); }

    static inline Threadgroup *current_group = nullptr;
    static constexpr stand_in::Host host{fail,  wait_at_barrier, exchange,
                                         array, buffer,          launch_memory};

    const Launch &launch_;
    stand_in::Entry entry_;
    std::vector<uint32_t> words_;
    std::vector<Coroutine> threads_;
    Coroutine *running_ = nullptr;
    ucontext_t scheduler_{};
    const char *fault_ = nullptr;
    std::string launch_memory_;
    std::map<int, std::string> arrays_;
};

}  // namespace

void run_metal(const Launch &launch) {
    const stand_in::Entry entry = compile_metal(launch.source, launch.entry);
    const auto count = [](const std::array<uint32_t, 3> &size) {
        return uint64_t{size[0]} * size[1] * size[2];
    };
    if (count(launch.blocks) == 0 || count(launch.threads) == 0 ||
        count(launch.threads) > most_threads || launch.shared_bytes > most_threadgroup_bytes ||
        launch.buffers.size() + (launch.scalars.empty() ? 0 : 1) > most_buffers) {
        throw std::runtime_error("the dispatch is empty, or past a limit of the device");
    }
    Threadgroup group(launch, entry, count(launch.threads));
    const auto &[across, down, deep] = launch.blocks;
    for (uint32_t i = 0; i < count(launch.blocks); i++) {
        group.run({i % across, i / across % down, i / across / down});
    }
}

}  // namespace lanewise::test
