#include "runtime/table_reader.h"

#include "runtime/error.h"

namespace lanewise::runtime {
namespace {

constexpr uint32_t spirv_header_words = 5;

void expect(bool condition, const char *part) {
    if (!condition) {
        fail("the kernel table is damaged: it has bad ", part, ". Compile the pipeline again");
    }
}

template <typename T>
Items<T> checked(const TableReader &table, table::Span<T> span, const char *part) {
    expect(span.offset % alignof(T) == 0 &&
               span.offset + uint64_t{span.count} * sizeof(T) <= table.header().size,
           part);
    return table[span];
}

void validate_variant(const TableReader &table, const table::Variant &variant, uint32_t words) {
    for (const auto &precondition : checked(table, variant.preconditions, "preconditions")) {
        expect(precondition.word < words, "preconditions");
    }
    for (const uint32_t word : checked(table, variant.specializations, "specializations")) {
        expect(word < words, "specializations");
    }
    expect(checked(table, variant.spirv, "SPIR-V").size() >= spirv_header_words, "SPIR-V");
    expect(variant.shared_bytes_word < words, "shared sizes");
}

}  // namespace

TableReader::TableReader(const void *table) : table_(table) {
    if (table == nullptr || reinterpret_cast<uintptr_t>(table) % alignof(table::Header) != 0 ||
        header().magic != table::magic) {
        fail("a launch was given something other than a kernel table");
    }
    if (header().version != table::format_version) {
        fail("the pipeline's kernel table has format version ", header().version,
             ", but this runtime reads version ", table::format_version,
             ". Link the runtime of the Lanewise that compiled the pipeline");
    }
}

void TableReader::validate() const {
    for (const table::Kernel &kernel : checked(*this, header().kernels, "kernels")) {
        checked(*this, kernel.name, "names");
        for (const table::BufferUse &use : checked(*this, kernel.buffers, "buffers")) {
            checked(*this, use.name, "names");
        }
        expect(kernel.word_count >= table::first_offset_word + kernel.buffers.count &&
                   kernel.shader_words <= kernel.word_count,
               "word counts");
        const Items<table::Variant> variants = checked(*this, kernel.variants, "variants");
        expect(variants.size() > 0 && variants[variants.size() - 1].preconditions.count == 0,
               "variants");
        for (const table::Variant &variant : variants) {
            validate_variant(*this, variant, kernel.word_count);
        }
    }
}

}  // namespace lanewise::runtime
