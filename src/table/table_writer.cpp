#include "table/table_writer.h"

#include "table/digest.h"

#include <cstddef>
#include <cstring>

namespace lanewise {
namespace {

class TableWriter {
public:
    std::vector<uint8_t> write(const std::vector<KernelEntry> &kernels) {
        bytes_.resize(sizeof(table::Header));
        table::Header header{table::magic,
                             table::format_version,
                             0,
                             {},
                             append_records<table::Kernel>(kernels),
                             {sizeof(table::Kernel), sizeof(table::Binding), sizeof(table::Variant),
                              sizeof(table::Precondition), sizeof(table::Term)}};
        header.size = static_cast<uint32_t>(bytes_.size());
        std::memcpy(bytes_.data(), &header, sizeof header);

        const uint64_t digest = table::digest_of(bytes_.data() + offsetof(table::Header, kernels),
                                                 bytes_.data() + bytes_.size());
        std::memcpy(bytes_.data() + offsetof(table::Header, digest), &digest, sizeof digest);
        return std::move(bytes_);
    }

private:
    template <typename Array>
    table::Span<typename Array::value_type> append(const Array &array) {
        const auto offset = static_cast<uint32_t>(bytes_.size());
        const auto *begin = reinterpret_cast<const uint8_t *>(array.data());
        bytes_.insert(bytes_.end(), begin, begin + array.size() * sizeof(array[0]));
        bytes_.resize((bytes_.size() + 3) / 4 * 4);
        return {offset, static_cast<uint32_t>(array.size())};
    }

    // Each `record` appends the arrays that it points to. Braces fix the order of that.
    table::Binding record(const BindingEntry &binding) {
        return {append(binding.name), binding.access, binding.role, binding.index_term,
                binding.is_aligned ? 1U : 0U};
    }

    table::Variant record(const VariantEntry &variant) {
        return {append(variant.preconditions),
                append(variant.spirv),
                append(variant.specializations),
                variant.shared_bytes_word,
                variant.features,
                variant.subgroup_size,
                variant.array_lengths,
                {variant.fixed_threads[0], variant.fixed_threads[1], variant.fixed_threads[2]},
                variant.fixed_shared_bytes,
                variant.float_controls,
                variant.least_subgroup_size,
                variant.product};
    }

    table::Kernel record(const KernelEntry &kernel) {
        return {append(kernel.name),
                append_records<table::Binding>(kernel.bindings),
                append_records<table::Variant>(kernel.variants),
                kernel.word_count,
                kernel.shader_words,
                kernel.status_words,
                append(kernel.terms),
                append(kernel.private_func),
                kernel.private_bytes};
    }

    template <typename Record, typename Entry>
    table::Span<Record> append_records(const std::vector<Entry> &entries) {
        std::vector<Record> records;
        records.reserve(entries.size());
        for (const Entry &entry : entries) {
            records.push_back(record(entry));
        }
        return append(records);
    }

    std::vector<uint8_t> bytes_;
};

}  // namespace

std::vector<uint8_t> write_kernel_table(const std::vector<KernelEntry> &kernels) {
    return TableWriter().write(kernels);
}

}  // namespace lanewise
