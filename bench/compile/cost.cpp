#include "compile/cost.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <new>

namespace {

// Halide compiles on the calling thread.
thread_local ptrdiff_t held_bytes = 0;
thread_local ptrdiff_t peak_bytes = 0;

double cpu_milliseconds() {
    return 1000.0 * std::clock() / CLOCKS_PER_SEC;
}

}  // namespace

void *operator new(size_t size) {
    void *memory = std::malloc(size);
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    held_bytes += malloc_usable_size(memory);
    peak_bytes = std::max(peak_bytes, held_bytes);
    return memory;
}

void operator delete(void *memory) noexcept {
    held_bytes -= malloc_usable_size(memory);
    std::free(memory);
}

void operator delete(void *memory, size_t /*size*/) noexcept {
    operator delete(memory);
}

namespace lanewise::bench {

Meter::Meter() : start_milliseconds_(cpu_milliseconds()), start_bytes_(held_bytes) {
    peak_bytes = held_bytes;
}

Cost Meter::read() const {
    return {cpu_milliseconds() - start_milliseconds_, (peak_bytes - start_bytes_) / 1e6};
}

}  // namespace lanewise::bench
