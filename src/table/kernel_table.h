// The contract between compiled pipelines and the runtime. Users' AOT libraries store kernel
// tables, so every released layout has to stay readable.
//
// To add a field, append it to its record, and let zero mean what a table without it meant. The
// header gives each record's size, so the reader fills a shorter record up with zeros, and ignores
// the end of a longer one. Only a field that an older runtime must not ignore needs a new version.
#pragma once

#include "table/features.h"

#include <cstdint>

namespace lanewise::table {

constexpr uint32_t magic = 0x544b574c;  // "LWKT"
constexpr uint32_t format_version = 2;

/// A launch is described by 32-bit words: the index of the dispatch's first block (x, y, z), then
/// each buffer's offset in elements from the start of its bound range, then the pipeline's own
/// words. The runtime supplies the first two kinds.
constexpr uint32_t first_block_word = 0;
constexpr uint32_t first_offset_word = 3;

/// Words below this index are push constants. The spill buffer starts with the word at this index.
constexpr uint32_t push_constant_words = 32;

/// Every bound range starts at a multiple of this many bytes. A variant with preconditions may read
/// the whole of any such block that holds one of a buffer's elements.
constexpr uint32_t range_alignment = 16;

/// Any other variant touches only the words that hold a buffer's elements.
constexpr uint32_t word_bytes = 4;

/// The SpecId of a bool that the runtime sets if the device rounds a float32 `fma` only once.
constexpr uint32_t fused_multiply_add_id = 1000;

/// The SpecIds of the numbers that the runtime chooses for a variant with cooperative matrices.
enum class DeviceConstant : uint32_t {
    // One multiplication adds `depth` terms to each of `rows` by `columns` sums.
    MatrixRows = 1001,
    MatrixColumns,
    MatrixDepth,

    // Each subgroup has a grid of matrices of sums.
    MatricesDown,
    MatricesAcross,
    MatricesInAll,
};

/// An array elsewhere in the table. The table is little-endian and its parts are 4-byte aligned.
template <typename T>
struct Span {
    uint32_t offset;  // in bytes, from the start of the table
    uint32_t count;
};

enum Access : uint32_t { Read = 1 << 0, Write = 1 << 1 };

/// What the runtime binds for a shader.
enum class Role : uint32_t {
    Buffer,    ///< The next of the launch's buffers.
    Spill,     ///< The words past the push constants, in a storage buffer as version 1 has them.
    Status,    ///< Where the kernel records a failed check.
    Uniforms,  ///< The words past the push constants, in a uniform buffer.
};

/// One step of a calculation that bounds the indices of a dispatch. With it, the runtime can bind
/// a window of a buffer that is too large to bind whole.
struct Term {
    enum class Operation : uint32_t {
        Range,   ///< Any value from the constant `a` to the constant `b`.
        Word,    ///< The launch's word `a`.
        Block,   ///< A block's index within its dispatch, on axis `a`.
        Thread,  ///< A thread's index within its block, on axis `a`.

        // In the rest, `a`, `b` and `c` are the indices of earlier terms.
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,  ///< It stands for one value, where equal terms may stand for several.
        Min,
        Max,
        Either,      ///< `a`, `b`, or any value between them.
        Round,       ///< `a`, rounded to a whole number in any direction.
        IfNegative,  ///< `b` if `a` is negative, or else `c`.
    };

    Operation operation;
    uint32_t is_float;  // it is a float32, and not an int32
    uint32_t a;
    uint32_t b;
    uint32_t c;
};

/// A buffer of descriptor set 0.
struct Binding {
    Span<char> name;
    uint32_t access;
    Role role;
    uint32_t index_term;  // one more than the index of the term that bounds its indices, or zero

    // Whether every variant counts on its first element starting a block of `range_alignment`
    // bytes, and may read all of any such block.
    uint32_t is_aligned;
};

/// Holds when `(words[word] & mask) == value`.
struct Precondition {
    uint32_t word;
    uint32_t mask;
    uint32_t value;
};

/// The type of a matrix's elements, by its number in VkComponentTypeKHR.
enum class Component : uint32_t {
    Float16 = 0,
    Float32 = 1,
    Int8 = 3,
    Int32 = 5,
    UInt8 = 7,
    UInt32 = 9
};

/// What a block multiplies with cooperative matrices. The device's shape has to divide it.
struct Product {
    Component factors[2];
    Component sums;
    uint32_t rows;  // zero if it has no product
    uint32_t columns;
    uint32_t depth;                // the terms that are in shared memory at one time
    uint32_t band;                 // the rows of sums that are there at one time
    uint32_t runs_along_depth[2];  // whether a factor's neighbours in memory are terms of one sum
    uint32_t threads;
};

struct Variant {
    Span<Precondition> preconditions;
    Span<uint32_t> spirv;            // with one entry point, "main"
    Span<uint32_t> specializations;  // SpecId i takes words[specializations[i]]
    uint32_t shared_bytes_word;      // the word that holds the shared memory in use
    uint32_t features;               // a set of Feature
    uint32_t subgroup_size;          // the size that it was compiled for, or zero for any
    uint32_t array_lengths;  // how many of the last specializations may be raised, being lengths

    // What is known before a launch, or zero.
    int32_t fixed_threads[3];
    uint32_t fixed_shared_bytes;

    uint32_t float_controls;  // a set of FloatControl, for every float type in the module

    // With the feature FullSubgroups: the runtime chooses a size that divides the block.
    uint32_t least_subgroup_size;
    Product product;
};

struct Kernel {
    Span<char> name;
    Span<Binding> bindings;  // in the order of their numbers
    Span<Variant> variants;  // the first that suits the launch and the device runs
    uint32_t word_count;     // all words, the runtime's included
    uint32_t shader_words;   // the leading words that shaders may read
    uint32_t status_words;   // zero unless the kernel has checks
    Span<Term> terms;

    // The largest array that each thread has, for the error of a driver that can't compile it.
    Span<char> private_func;
    uint32_t private_bytes;
};

/// In bytes. A span of records steps by these.
struct RecordSizes {
    uint32_t kernel;
    uint32_t binding;
    uint32_t variant;
    uint32_t precondition;
    uint32_t term;
};

struct Header {
    uint32_t magic;
    uint32_t version;
    uint32_t size;       // of the whole table, in bytes
    uint32_t digest[2];  // of the rest; the runtime knows a table by it, not by its address
    Span<Kernel> kernels;
    RecordSizes record_sizes;  // from version 2 on
};

/// `int lanewise_begin_pipeline(void *user_context, const void *table)` is a pipeline's first call.
/// It gives a Halide error code or, within lanewise_vulkan_prepare, `only_prepared`. The pipeline
/// then returns success at once.
constexpr char begin_function[] = "lanewise_begin_pipeline";
constexpr int only_prepared = 1;

/// The runtime's function for one launch:
///
///     int lanewise_launch(void *user_context, const void *table, int32_t kernel,
///                         const int32_t *grid, const uint32_t *words,
///                         halide_buffer_t *const *buffers, uint32_t *status);
///
/// `grid` is the block counts, then the thread counts, each x to z. `words` are the pipeline's
/// own. For a kernel with checks, the status buffer starts as zeros, and the call waits for the
/// kernel and copies that buffer to `status`. The result is a Halide error code.
constexpr char launch_function[] = "lanewise_launch";

/// `int lanewise_flush(void *user_context)` starts the launches that are still batched, without
/// waiting for them. A pipeline calls it last.
constexpr char flush_function[] = "lanewise_flush";

/// Both are `int f(void *user_context, halide_buffer_t *buffer, halide_buffer_t *stand_in)`. If
/// `buffer` is on another device interface, the first gives `stand_in` device memory, which the
/// pipeline frees, and the same data; the second takes an output's data back.
constexpr char stand_in_function[] = "lanewise_make_stand_in";
constexpr char write_back_function[] = "lanewise_write_back";

/// Stands in for halide_vulkan_device_interface().
constexpr char device_interface_function[] = "lanewise_device_interface";

}  // namespace lanewise::table
