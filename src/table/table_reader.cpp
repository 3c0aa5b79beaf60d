#include "table/table_reader.h"

#include "runtime/error.h"

#include <algorithm>
#include <cstring>

namespace lanewise::runtime {
namespace {

constexpr uint32_t spirv_header_words = 5;

/// Version 1 did not store them. Its records are the first fields of today's, and it has no terms.
constexpr table::RecordSizes version_1_sizes{36, 12, 32, 12, sizeof(table::Term)};

void expect(bool condition, const char *part) {
    if (!condition) {
        fail("the kernel table is damaged: it has bad ", part, ". Compile the pipeline again");
    }
}

}  // namespace

TableReader::TableReader(const void *table) : bytes_(static_cast<const char *>(table)) {
    if (table != nullptr) {
        std::memcpy(&header_, table, offsetof(table::Header, record_sizes));
    }
    if (header_.magic != table::magic) {
        fail("a launch was given something other than a kernel table");
    }
    if (header_.version < 1 || header_.version > table::format_version) {
        fail("the pipeline's kernel table has format version ", header_.version,
             ", but this runtime reads versions 1 to ", table::format_version,
             ". Link the runtime of the Lanewise that compiled the pipeline");
    }
    if (header_.version == 1) {
        header_.record_sizes = version_1_sizes;
    } else {
        std::memcpy(&header_, table, sizeof header_);
    }
}

template <typename T>
std::vector<T> TableReader::read(table::Span<T> span, uint32_t stride, const char *part) const {
    expect(stride > 0 && span.offset + uint64_t{span.count} * stride <= header_.size, part);
    std::vector<T> items(span.count);
    for (size_t i = 0; i < items.size(); i++) {
        std::memcpy(&items[i], bytes_ + span.offset + i * stride,
                    std::min<size_t>(stride, sizeof(T)));
    }
    return items;
}

std::string TableReader::read_text(table::Span<char> span) const {
    const std::vector<char> letters = read(span, 1, "names");
    return {letters.begin(), letters.end()};
}

std::vector<uint32_t> TableReader::spirv_of(const VariantInfo &variant) const {
    return read(variant.spirv, table::word_bytes, "SPIR-V");
}

std::vector<BindingInfo> TableReader::read_bindings(const table::Kernel &kernel) const {
    std::vector<BindingInfo> bindings;
    for (const table::Binding &binding :
         read(kernel.bindings, header_.record_sizes.binding, "bindings")) {
        bindings.push_back({read_text(binding.name),
                            binding.role,
                            (binding.access & table::Write) != 0,
                            {},
                            binding.is_aligned != 0});
        expect(binding.index_term <= kernel.terms.count, "terms");
        if (binding.index_term != 0) {
            bindings.back().index_term = binding.index_term - 1;
        }
        if (binding.role > table::Role::Uniforms) {
            fail("the kernel table has a kind of binding, for ", bindings.back().name,
                 ", that this runtime does not know. Link the runtime of the Lanewise that "
                 "compiled the pipeline");
        }
    }
    const bool spills = kernel.shader_words > table::push_constant_words;
    // Version 1 lists only the buffers, and implies the others.
    if (header_.version == 1 && spills) {
        bindings.push_back({"arguments", table::Role::Spill, false, {}});
    }
    if (header_.version == 1 && kernel.status_words > 0) {
        bindings.push_back({"status", table::Role::Status, true, {}});
    }

    const auto count = [&](table::Role role) {
        return std::count_if(bindings.begin(), bindings.end(),
                             [&](const BindingInfo &binding) { return binding.role == role; });
    };
    expect(kernel.word_count >= table::first_offset_word + count(table::Role::Buffer) &&
               kernel.shader_words <= kernel.word_count,
           "word counts");
    expect(count(table::Role::Spill) + count(table::Role::Uniforms) == (spills ? 1 : 0) &&
               count(table::Role::Status) == (kernel.status_words > 0 ? 1 : 0),
           "bindings");
    return bindings;
}

std::vector<table::Term> TableReader::read_terms(const table::Kernel &kernel) const {
    using Operation = table::Term::Operation;
    std::vector<table::Term> terms = read(kernel.terms, header_.record_sizes.term, "terms");
    for (size_t i = 0; i < terms.size(); i++) {
        const table::Term &term = terms[i];
        if (term.operation == Operation::Word) {
            expect(term.a < kernel.word_count, "terms");
        } else if (term.operation == Operation::Block || term.operation == Operation::Thread) {
            expect(term.a < 3, "terms");
        } else {
            expect(term.operation == Operation::Range || (term.a < i && term.b < i && term.c < i),
                   "terms");
        }
    }
    return terms;
}

VariantInfo TableReader::read_variant(const table::Variant &variant, uint32_t word_count) const {
    VariantInfo info{
        read(variant.preconditions, header_.record_sizes.precondition, "preconditions"),
        variant.spirv,
        read(variant.specializations, table::word_bytes, "specializations"),
        variant.shared_bytes_word,
        variant.features,
        variant.subgroup_size,
        variant.array_lengths,
        {variant.fixed_threads[0], variant.fixed_threads[1], variant.fixed_threads[2]},
        variant.fixed_shared_bytes,
        variant.float_controls,
        variant.least_subgroup_size,
        variant.product};
    expect((variant.features & table::FullSubgroups) == 0 || variant.fixed_threads[0] > 0,
           "thread counts");
    expect(variant.array_lengths <= info.specializations.size(), "specializations");
    for (const table::Precondition &precondition : info.preconditions) {
        expect(precondition.word < word_count, "preconditions");
    }
    for (const uint32_t word : info.specializations) {
        expect(word < word_count, "specializations");
    }
    expect(variant.spirv.count >= spirv_header_words &&
               variant.spirv.offset + uint64_t{variant.spirv.count} * table::word_bytes <=
                   header_.size,
           "SPIR-V");
    expect(variant.shared_bytes_word < word_count, "shared sizes");
    return info;
}

std::vector<KernelInfo> TableReader::read_kernels() const {
    std::vector<KernelInfo> kernels;
    for (const table::Kernel &kernel :
         read(header_.kernels, header_.record_sizes.kernel, "kernels")) {
        KernelInfo info{read_text(kernel.name),
                        read_bindings(kernel),
                        {},
                        kernel.word_count,
                        kernel.shader_words,
                        kernel.status_words,
                        read_terms(kernel),
                        read_text(kernel.private_func),
                        kernel.private_bytes};
        for (const table::Variant &variant :
             read(kernel.variants, header_.record_sizes.variant, "variants")) {
            info.variants.push_back(read_variant(variant, kernel.word_count));
        }
        expect(!info.variants.empty() && info.variants.back().preconditions.empty(), "variants");
        kernels.push_back(std::move(info));
    }
    return kernels;
}

}  // namespace lanewise::runtime
