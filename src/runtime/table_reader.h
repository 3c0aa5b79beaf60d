#pragma once

#include <cstddef>
#include <string_view>

#include "runtime/kernel_table.h"

namespace lanewise::runtime {

template <typename T>
class Items {
public:
    Items(const T *first, size_t count) : first_(first), count_(count) {}

    const T *begin() const { return first_; }
    const T *end() const { return first_ + count_; }
    size_t size() const { return count_; }
    const T &operator[](size_t index) const { return first_[index]; }

private:
    const T *first_;
    size_t count_;
};

/// Reads a kernel table in place.
class TableReader {
public:
    /// Rejects: data that is not a table, or a table of another format version.
    explicit TableReader(const void *table);

    /// Rejects: a table whose spans or word indices are out of range. Only `header` and `digest`
    /// may be used on a table that has not passed this.
    void validate() const;

    const table::Header &header() const { return *static_cast<const table::Header *>(table_); }
    uint64_t digest() const { return uint64_t{header().digest[1]} << 32 | header().digest[0]; }

    template <typename T>
    Items<T> operator[](table::Span<T> span) const {
        return {reinterpret_cast<const T *>(static_cast<const char *>(table_) + span.offset),
                span.count};
    }

    std::string_view text(table::Span<char> span) const {
        return {(*this)[span].begin(), span.count};
    }

private:
    const void *table_;
};

inline bool spills(const table::Kernel &kernel) {
    return kernel.shader_words > table::push_constant_words;
}

inline uint32_t binding_count(const table::Kernel &kernel) {
    return kernel.buffers.count + (spills(kernel) ? 1 : 0) + (kernel.status_words > 0 ? 1 : 0);
}

}  // namespace lanewise::runtime
