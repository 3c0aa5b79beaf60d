// A kernel table that is built without the compiler, so that tests can set every field of it.
#pragma once

#include <HalideBuffer.h>
#include <lanewise/runtime.h>

#include <array>
#include <optional>
#include <vector>

#include "table/kernel_table.h"

namespace lanewise::test {

using Ints = Halide::Runtime::Buffer<int32_t>;

inline const halide_device_interface_t *const device = lanewise_device_interface();

enum class KernelIndex : uint8_t {
    Add,      // out = in + addend
    Checked,  // out = in + addend + spilled; a negative input sets the status to {1, that input}
    Variants  // like Add, plus 1000 if the input's offset is a multiple of four
};

class Table {
public:
    /// Each table has a digest of its own.
    Table();

    const void *data() const { return words_.data(); }
    table::Header &header() { return at<table::Header>(0); }
    table::Kernel &add_kernel() { return at<table::Kernel>(header().kernels.offset); }
    table::Variant &add_variant() { return at<table::Variant>(add_kernel().variants.offset); }
    table::Binding &add_input() { return at<table::Binding>(add_kernel().bindings.offset); }

    /// The variant of KernelIndex::Variants that adds 1000.
    table::Variant &bonus_variant() {
        return at<table::Variant>(
            at<table::Kernel>(header().kernels.offset + 2 * sizeof(table::Kernel)).variants.offset);
    }

    /// Gives each kernel's record more words, as a later release might.
    void lengthen_kernel_records();

private:
    template <typename T>
    T &at(uint32_t offset) {
        return *reinterpret_cast<T *>(&words_[offset / sizeof(uint32_t)]);
    }

    template <typename T>
    table::Span<T> append(const std::vector<T> &items);

    std::vector<uint32_t> words_;
};

/// One launch over one-dimensional buffers, with the copies that a pipeline would make.
struct Call {
    int32_t addend = 1;
    KernelIndex kernel = KernelIndex::Add;
    int32_t spilled = 0;
    int32_t threads = 16;
    uint32_t shared_bytes = 0;
    std::optional<std::array<int32_t, 3>> blocks = std::nullopt;  // by default, enough in x
    const Table *table = nullptr;                                 // by default, a shared one
    std::array<uint32_t, 2> status{7, 7};
    void *user_context = nullptr;

    /// Returns a Halide error code.
    int operator()(Ints &input, Ints &output);
};

/// Adds `length` to each element in as many kernels, with a device buffer between each two.
int chain(Ints &input, Ints &output, int length);

/// A buffer of `first`, `first + 1` and so on, on the host only.
Ints counting(int size, int32_t first = 0);

/// The elements of a one-dimensional buffer, after a copy to the host that must succeed.
std::vector<int32_t> values(Ints buffer);
inline std::vector<int32_t> counting_values(int size, int32_t first) {
    return values(counting(size, first));
}

}  // namespace lanewise::test
