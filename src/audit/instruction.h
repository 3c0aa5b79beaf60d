#pragma once

#include "audit/errors.h"

#include <spirv/unified1/spirv.hpp11>

namespace lanewise::auditing {

using Id = uint32_t;
using spv::Op;

inline constexpr uint32_t none = ~uint32_t{0};
inline constexpr size_t header_words = 5;

/// Every accessor refuses the module if the instruction lacks what is asked for.
struct Instruction {
    Op op = Op::OpNop;
    Id type = 0;
    Id result = 0;

    /// The operands that are ids, without the type and the result, and the word that each is in.
    std::vector<Id> ids;
    std::vector<uint16_t> id_words;

    /// Whether the linked SPIRV-Tools is too old to read it.
    bool is_new = false;

    /// Whether the audit doesn't know it either. Then `ids` has every word that could be an id.
    bool is_unknown = false;

    /// Whether it only carries debug information, or belongs to another set that changes no result.
    bool is_non_semantic = false;
    bool ends_block = false;

    /// Its number in any version of NonSemantic.Shader.DebugInfo, if it is from that set.
    uint32_t debug_op = none;

    const uint32_t *words = nullptr;
    uint32_t size = 0;
    uint32_t offset = 0;  // in bytes

    Id function = 0;
    Id file = 0;  // an OpString
    uint32_t line = 0;

    uint32_t word(size_t index) const;
    Id id(size_t index) const;

    /// The literals are the words after the last id.
    uint32_t literal(size_t index) const { return word(size - literal_count() + index); }
    uint32_t literal_count() const { return id_words.empty() ? 0 : size - id_words.back() - 1; }

    /// The string that starts at that word, cut to a length that a message can hold.
    std::string text(size_t index) const;

    [[noreturn]] void fail(const char *problem) const;
    void require(bool condition, const char *problem) const {
        if (!condition) {
            fail(problem);
        }
    }
};

std::string name_of(Op op);

inline bool is_between(Op op, Op first, Op last) {
    return op >= first && op <= last;
}

inline bool is_integer_division(Op op) {
    return op == Op::OpUDiv || op == Op::OpSDiv || is_between(op, Op::OpUMod, Op::OpSMod);
}

inline bool is_access_chain(Op op) {
    return is_between(op, Op::OpAccessChain, Op::OpPtrAccessChain) ||
           op == Op::OpInBoundsPtrAccessChain;
}

/// Whether it names or decorates the id that is its first operand.
inline bool is_annotation(Op op) {
    return op == Op::OpName || op == Op::OpDecorate || op == Op::OpDecorateId ||
           op == Op::OpDecorateString;
}

inline uint32_t first_word(Op op, size_t size) {
    return size << spv::WordCountShift | static_cast<uint32_t>(op);
}

}  // namespace lanewise::auditing
