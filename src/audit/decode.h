#pragma once

#include "audit/instruction.h"

#include <string_view>

namespace lanewise::auditing {

/// A binary in this machine's byte order. Refuses what is not SPIR-V, is too large, or ends inside
/// an instruction.
std::vector<uint32_t> to_words(std::string_view bytes);

/// Finds the ids in each instruction. The result points into `words`.
///
/// SPIR-V grows every month, and a parser that meets one new opcode or enumerant gives up on the
/// module. So SPIRV-Tools is asked about one instruction at a time. Where it doesn't know, every
/// word that equals a defined id is taken for an operand, which can only add dependences.
std::vector<Instruction> decode(const std::vector<uint32_t> &words);

}  // namespace lanewise::auditing
