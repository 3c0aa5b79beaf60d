#include "ir/kernel_memory.h"

#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

#include <algorithm>

namespace lanewise {
namespace {

class MemoryFinder : public DeviceCodeMutator {
public:
    KernelMemory memory;

private:
    using DeviceCodeMutator::visit;

    void record(const std::string &name, bool read, bool written) {
        if (allocations_.contains(name)) {
            return;
        }
        const auto [entry, is_new] = positions_.emplace(name, memory.buffers.size());
        if (is_new) {
            memory.buffers.push_back({name});
        }
        memory.buffers[entry->second].read |= read;
        memory.buffers[entry->second].written |= written;
    }

    Expr visit(const Load *op) override {
        DeviceCodeMutator::visit(op);
        record(op->name, true, false);
        return op;
    }

    Stmt visit(const Store *op) override {
        DeviceCodeMutator::visit(op);
        record(op->name, false, true);
        return op;
    }

    Expr visit(const Call *op) override {
        DeviceCodeMutator::visit(op);
        if (const std::string *buffer = atomic_buffer(op)) {
            record(*buffer, true, true);
        }
        memory.has_barriers |= op->is_intrinsic(Call::gpu_thread_barrier);
        return op;
    }

    Stmt visit(const Allocate *op) override {
        if (op->memory_type == MemoryType::GPUShared) {
            memory.shared.push_back(op);
        }
        const ScopedBinding<> allocation(allocations_, op->name);
        return DeviceCodeMutator::visit(op);
    }

    Scope<> allocations_;
    std::map<std::string, size_t> positions_;
};

}  // namespace

const DeviceBuffer *KernelMemory::find_buffer(const std::string &name) const {
    const auto found = std::find_if(buffers.begin(), buffers.end(),
                                    [&](const DeviceBuffer &b) { return b.name == name; });
    return found == buffers.end() ? nullptr : &*found;
}

KernelMemory find_kernel_memory(const Stmt &kernel) {
    MemoryFinder finder;
    finder.apply(kernel);
    return std::move(finder.memory);
}

Stmt with_status_words(int words, const Stmt &body) {
    constexpr int most_words_on_the_stack = 1024;
    return make_array(status_buffer, UInt(32),
                      words > most_words_on_the_stack ? MemoryType::Heap : MemoryType::Stack, words,
                      body);
}

std::string func_of_allocation(const std::string &name) {
    return name.substr(0, name.rfind('.'));
}

PrivateArray largest_private_array(const Stmt &kernel) {
    PrivateArray largest;
    for_each_statement(kernel, [&](const Stmt &s) {
        const auto *array = s.as<Allocate>();
        if (array && array->memory_type != MemoryType::GPUShared && !MatrixArray::match(array)) {
            // Narrow elements get a word each.
            const int64_t bytes =
                int64_t{array->constant_allocation_size()} * std::max(array->type.bytes(), 4);
            largest = bytes > largest.bytes ? PrivateArray{func_of_allocation(array->name), bytes}
                                            : largest;
        }
    });
    return largest;
}

}  // namespace lanewise
