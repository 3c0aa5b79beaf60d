#pragma once

#include "table/kernel_table.h"

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::runtime {

// A kernel table of any released version, in the form of the current one. It keeps no pointer into
// the table, since a pipeline may be unloaded and loaded again elsewhere.

struct BindingInfo {
    std::string name;
    table::Role role;
    bool is_written;
    std::optional<uint32_t> index_term;
    bool is_aligned = false;
};

struct VariantInfo {
    std::vector<table::Precondition> preconditions;
    table::Span<uint32_t> spirv;  // in the table
    std::vector<uint32_t> specializations;
    uint32_t shared_bytes_word;
    uint32_t features;
    uint32_t subgroup_size;
    uint32_t array_lengths;
    std::array<int32_t, 3> fixed_threads;
    uint32_t fixed_shared_bytes;
    uint32_t float_controls;
    uint32_t least_subgroup_size;
    table::Product product;
};

struct KernelInfo {
    std::string name;
    std::vector<BindingInfo> bindings;
    std::vector<VariantInfo> variants;  // at least one; the last has no preconditions
    uint32_t word_count;
    uint32_t shader_words;
    uint32_t status_words;
    std::vector<table::Term> terms;
    std::string private_func;
    uint32_t private_bytes;
};

class TableReader {
public:
    /// Rejects: data that is not a table, or a table of a later format version.
    explicit TableReader(const void *table);

    uint64_t digest() const { return uint64_t{header_.digest[1]} << 32 | header_.digest[0]; }

    /// Rejects: a table whose spans or word indices are out of range.
    std::vector<KernelInfo> read_kernels() const;

    /// The module of a variant that `read_kernels` gave for a table with this digest.
    std::vector<uint32_t> spirv_of(const VariantInfo &variant) const;

private:
    template <typename T>
    std::vector<T> read(table::Span<T> span, uint32_t stride, const char *part) const;
    std::string read_text(table::Span<char> span) const;
    std::vector<BindingInfo> read_bindings(const table::Kernel &kernel) const;
    std::vector<table::Term> read_terms(const table::Kernel &kernel) const;
    VariantInfo read_variant(const table::Variant &variant, uint32_t word_count) const;

    const char *bytes_;
    table::Header header_{};
};

}  // namespace lanewise::runtime
