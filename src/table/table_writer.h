#pragma once

#include "table/kernel_table.h"

#include <array>
#include <string>
#include <vector>

namespace lanewise {

// The records of kernel_table.h, with their arrays in place.

struct VariantEntry {
    std::vector<table::Precondition> preconditions;
    std::vector<uint32_t> spirv;
    std::vector<uint32_t> specializations;
    uint32_t shared_bytes_word = 0;
    uint32_t features = 0;
    uint32_t subgroup_size = 0;
    uint32_t array_lengths = 0;
    std::array<int32_t, 3> fixed_threads{};
    uint32_t fixed_shared_bytes = 0;
    uint32_t float_controls = 0;
    uint32_t least_subgroup_size = 0;
    table::Product product{};
};

struct BindingEntry {
    std::string name;
    uint32_t access = 0;
    table::Role role = table::Role::Buffer;
    uint32_t index_term = 0;
    bool is_aligned = false;
};

struct KernelEntry {
    std::string name;
    std::vector<BindingEntry> bindings;
    std::vector<VariantEntry> variants;
    uint32_t word_count = 0;
    uint32_t shader_words = 0;
    uint32_t status_words = 0;
    std::vector<table::Term> terms;
    std::string private_func;
    uint32_t private_bytes = 0;
};

std::vector<uint8_t> write_kernel_table(const std::vector<KernelEntry> &kernels);

}  // namespace lanewise
