#include "kernels.h"

#include <gtest/gtest.h>
#include <lanewise/runtime.h>

#include <atomic>
#include <cstring>
#include <numeric>
#include <string_view>

namespace lanewise::test {
namespace {

const std::vector<uint32_t> add_spirv{
#include "add.inc"
};
const std::vector<uint32_t> checked_spirv{
#include "checked.inc"
};
const std::vector<uint32_t> bonus_spirv{
#include "bonus.inc"
};

constexpr uint32_t input_offset_word = table::first_offset_word;
constexpr uint32_t shared_bytes_word = table::first_offset_word + 2;
constexpr uint32_t threads_word = shared_bytes_word + 1;
constexpr uint32_t plain_words = 13;
constexpr uint32_t checked_words = 40;

}  // namespace

template <typename T>
table::Span<T> Table::append(const std::vector<T> &items) {
    const size_t start = words_.size();
    words_.resize(start + (items.size() * sizeof(T) + 3) / 4);
    std::copy(items.begin(), items.end(), reinterpret_cast<T *>(words_.data() + start));
    return {static_cast<uint32_t>(start * 4), static_cast<uint32_t>(items.size())};
}

Table::Table() : words_(sizeof(table::Header) / sizeof(uint32_t)) {
    const auto name = [&](std::string_view text) {
        return append<char>({text.begin(), text.end()});
    };
    const auto variant = [&](const std::vector<uint32_t> &spirv,
                             const std::vector<table::Precondition> &preconditions) {
        return table::Variant{append(preconditions),
                              append(spirv),
                              append<uint32_t>({threads_word}),
                              shared_bytes_word,
                              0,
                              0,
                              0,
                              {},
                              0,
                              0,
                              0,
                              {}};
    };
    const table::Binding input{name("input"), table::Read, table::Role::Buffer, 0, 0};
    const table::Binding output{name("output"), table::Write, table::Role::Buffer, 0, 0};
    const auto buffers = append<table::Binding>({input, output});
    const auto all =
        append<table::Binding>({input,
                                output,
                                {name("spill"), table::Read, table::Role::Spill, 0, 0},
                                {name("status"), table::Write, table::Role::Status, 0, 0}});
    const table::Variant plain = variant(add_spirv, {});
    const table::Variant checked = variant(checked_spirv, {});
    const table::Variant aligned = variant(bonus_spirv, {{input_offset_word, 3, 0}});
    const auto kernels = append<table::Kernel>({
        {name("add"),
         buffers,
         append<table::Variant>({plain}),
         plain_words,
         plain_words,
         0,
         {},
         name("wide_tile"),
         20000},
        {name("checked"),
         all,
         append<table::Variant>({checked}),
         checked_words,
         checked_words,
         2,
         {},
         {},
         0},
        {name("variants"),
         buffers,
         append<table::Variant>({aligned, plain}),
         plain_words,
         plain_words,
         0,
         {},
         {},
         0},
    });
    static std::atomic<uint32_t> tables{0};
    header() = {table::magic,
                table::format_version,
                static_cast<uint32_t>(words_.size() * 4),
                {++tables, 0},
                kernels,
                {sizeof(table::Kernel), sizeof(table::Binding), sizeof(table::Variant),
                 sizeof(table::Precondition), sizeof(table::Term)}};
}

void Table::lengthen_kernel_records() {
    struct Longer {
        table::Kernel known;
        uint32_t unknown[2];
    };
    std::vector<Longer> kernels;
    for (uint32_t i = 0; i < header().kernels.count; i++) {
        kernels.push_back({(&add_kernel())[i], {~0U, ~0U}});
    }
    const uint32_t offset = append(kernels).offset;
    header().kernels.offset = offset;
    header().record_sizes.kernel = sizeof(Longer);
    header().size = static_cast<uint32_t>(words_.size() * 4);
}

int Call::operator()(Ints &input, Ints &output) {
    for (Ints *buffer : {&input, &output}) {
        // The member function would not allocate for a buffer whose host side is clean.
        if (const int error =
                halide_copy_to_device(user_context, *buffer, lanewise_device_interface())) {
            return error;
        }
    }
    const int32_t count = output.width();
    const auto [x, y, z] = blocks.value_or(std::array{(count + threads - 1) / threads, 1, 1});
    const std::array<int32_t, 6> grid{x, y, z, threads, 1, 1};
    std::array<int32_t, checked_words - shared_bytes_word> words{static_cast<int32_t>(shared_bytes),
                                                                 threads,
                                                                 count,
                                                                 input.stride(0),
                                                                 output.stride(0),
                                                                 addend,
                                                                 x,
                                                                 y};
    words.back() = spilled;
    const std::array<halide_buffer_t *, 2> buffers{input, output};
    static const Table shared_table;
    const int error =
        lanewise_launch(user_context, (table != nullptr ? *table : shared_table).data(),
                        static_cast<int32_t>(kernel), grid.data(),
                        reinterpret_cast<uint32_t *>(words.data()), buffers.data(), status.data());
    if (error == 0) {
        output.set_device_dirty();
    }
    return error;
}

int chain(Ints &input, Ints &output, int length) {
    std::array<Ints, 2> between{Ints(nullptr, input.width()), Ints(nullptr, input.width())};
    for (int i = 0; i < length; i++) {
        Ints &from = i == 0 ? input : between[(i + 1) % 2];
        if (const int error = Call{}(from, i == length - 1 ? output : between[i % 2])) {
            return error;
        }
        between[(i + 1) % 2].device_free();
    }
    return lanewise_flush(nullptr);
}

Ints counting(int size, int32_t first) {
    Ints buffer(size);
    std::iota(buffer.data(), buffer.data() + size, first);
    buffer.set_host_dirty();
    return buffer;
}

std::vector<int32_t> values(Ints buffer) {
    std::vector<int32_t> result;
    if (const int error = buffer.copy_to_host()) {
        ADD_FAILURE() << "copy_to_host gave " << error;
        return result;
    }
    result.reserve(buffer.width());
    for (int i = 0; i < buffer.width(); i++) {
        result.push_back(buffer.data()[i * buffer.stride(0)]);
    }
    return result;
}

}  // namespace lanewise::test
