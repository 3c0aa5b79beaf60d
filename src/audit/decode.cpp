#include "audit/decode.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <cstring>
#include <memory>
#include <unordered_map>

namespace lanewise::auditing {
namespace {

/// Older headers lack it.
constexpr Op extended_with_forward_references{4433};

bool is_text(std::string_view bytes) {
    return std::all_of(bytes.begin(), bytes.end(),
                       [](unsigned char c) { return c >= ' ' || (c >= '\t' && c <= '\r'); });
}

[[noreturn]] void refuse_other_format(std::string_view bytes) {
    const std::string_view start = bytes.substr(0, 1 << 16);
    if (!is_text(start)) {
        refuse("not SPIR-V: it does not start with the magic number {:#010x}", spv::MagicNumber);
    }
    if (start.find("OpCapability") != std::string_view::npos) {
        refuse("not a SPIR-V binary: it is SPIR-V assembly text. Assemble it with spirv-as");
    }
    refuse("not SPIR-V: it is text, such as GLSL source. Compile it first: "
           "glslangValidator -V -g shader.comp -o shader.spv");
}

bool starts_with(std::string_view text, std::string_view prefix) {
    return text.substr(0, prefix.size()) == prefix;
}

void add_id(Instruction &i, size_t word) {
    i.ids.push_back(i.word(word));
    i.id_words.push_back(word);
}

spv_result_t take_operands(void *instruction, const spv_parsed_instruction_t *parsed) {
    auto &i = *static_cast<Instruction *>(instruction);
    i.type = parsed->type_id;
    i.result = parsed->result_id;
    for (size_t k = 0; k < parsed->num_operands; k++) {
        const spv_parsed_operand_t &operand = parsed->operands[k];
        if (operand.type == SPV_OPERAND_TYPE_ID || operand.type == SPV_OPERAND_TYPE_SCOPE_ID ||
            operand.type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID) {
            add_id(i, operand.offset);
        }
    }
    return SPV_SUCCESS;
}

/// How many operands of a cooperative matrix instruction are ids, before its optional masks.
std::optional<size_t> matrix_operands(Op op) {
    switch (op) {
    case Op::OpCooperativeMatrixLengthKHR:
        return 1;
    case Op::OpCooperativeMatrixLoadKHR:
    case Op::OpCooperativeMatrixMulAddKHR:
        return 3;
    case Op::OpCooperativeMatrixStoreKHR:
        return 4;
    case Op::OpTypeCooperativeMatrixKHR:
        return 5;
    default:
        return std::nullopt;
    }
}

bool starts_with_enumerant(Op op) {
    return op == Op::OpCapability || op == Op::OpSource || op == Op::OpEntryPoint ||
           op == Op::OpTypePointer || op == Op::OpVariable || op == Op::OpFunction;
}

bool is_terminator(Op op) {
    return is_between(op, Op::OpBranch, Op::OpUnreachable) || op == Op::OpTerminateInvocation ||
           op == Op::OpIgnoreIntersectionKHR || op == Op::OpTerminateRayKHR ||
           op == Op::OpEmitMeshTasksEXT;
}

class Decoder {
public:
    explicit Decoder(const std::vector<uint32_t> &words) : bound_(words[3]) {
        for (size_t at = header_words; at < words.size(); at += instructions_.back().size) {
            Instruction &i = instructions_.emplace_back();
            i.op = static_cast<Op>(words[at] & spv::OpCodeMask);
            i.words = &words[at];
            i.size = words[at] >> spv::WordCountShift;
            i.offset = at * 4;
            i.ends_block = is_terminator(i.op);
        }
    }

    std::vector<Instruction> run() {
        for (Instruction &i : instructions_) {
            read(i);
            define(i);
        }
        // An id that nothing else defines tells that an unknown opcode has a result.
        bool is_in_block = false;
        for (Instruction &i : instructions_) {
            if (i.is_unknown && i.result == 0) {
                guess_result(i, is_in_block);
                define(i);
            }
            if (is_in_block && (i.op == Op::OpLabel || i.op == Op::OpFunctionEnd)) {
                (&i - 1)->ends_block = (&i - 1)->is_unknown;
            }
            is_in_block =
                i.op == Op::OpLabel || (is_in_block && !i.ends_block && i.op != Op::OpFunctionEnd);
        }
        for (Instruction &i : instructions_) {
            if (i.is_unknown) {
                guess_ids(i);
            } else if (i.op == Op::OpSwitch) {
                read_switch(i);
            }
        }
        return std::move(instructions_);
    }

private:
    const Instruction *find(Id id) const {
        const auto found = definitions_.find(id);
        return found == definitions_.end() ? nullptr : found->second;
    }

    void define(const Instruction &i) {
        if (i.result != 0) {
            i.require(i.result < bound_, "defines an id that is past the module's bound");
            i.require(definitions_.emplace(i.result, &i).second, "defines an id a second time");
        }
    }

    /// The first few can't be parsed without the instructions that they refer to.
    void read(Instruction &i) {
        if (i.op == Op::OpConstant || i.op == Op::OpSpecConstant) {
            i.type = i.word(1);
            i.result = i.word(2);
        } else if (i.op == Op::OpExtInst || i.op == extended_with_forward_references) {
            read_extended(i);
        } else if (i.op != Op::OpSwitch && !parse(i)) {
            read_new(i);
        }
    }

    /// Returns false if the instruction has an opcode or an enumerant that SPIRV-Tools lacks.
    bool parse(Instruction &i) {
        alone_ = {spv::MagicNumber, 0x00010600, 0, bound_, 0};
        alone_.insert(alone_.end(), i.words, i.words + i.size);
        spv_diagnostic raw = nullptr;
        if (spvBinaryParse(context_.CContext(), &i, alone_.data(), alone_.size(), nullptr,
                           take_operands, &raw) == SPV_SUCCESS) {
            return true;
        }
        const std::unique_ptr<spv_diagnostic_t, void (*)(spv_diagnostic)> diagnostic(
            raw, spvDiagnosticDestroy);
        const std::string_view message = diagnostic ? diagnostic->error : "";
        // A float type has gained an operand for its encoding. No other instruction has grown.
        const bool is_too_long = starts_with(message, "Invalid instruction");
        i.require(starts_with(message, "Invalid ") && (!is_too_long || i.op == Op::OpTypeFloat),
                  "does not have the operands that it needs");
        i.require(i.op > Op::OpPtrDiff || !starts_with(message, "Invalid opcode"),
                  "is in no version of SPIR-V");
        return false;
    }

    void read_new(Instruction &i) const {
        bool has_result = false;
        bool has_type = false;
        spv::HasResultAndType(i.op, &has_result, &has_type);
        size_t word = 1;
        i.type = has_type ? i.word(word++) : 0;
        i.result = has_result ? i.word(word++) : 0;
        i.is_new = true;
        const std::optional<size_t> count = matrix_operands(i.op);
        i.is_unknown = !count;
        for (const size_t end = std::min<size_t>(i.size, word + count.value_or(0)); word < end;) {
            add_id(i, word++);
        }
    }

    void read_extended(Instruction &i) const {
        i.type = i.word(1);
        i.result = i.word(2);
        const Instruction *set = find(i.word(3));
        i.require(set != nullptr && set->op == Op::OpExtInstImport && i.size > 4,
                  "does not name an instruction of an imported set");
        const std::string name = set->text(2);
        // The two older sets of debug instructions mix literals with their ids.
        const bool has_literals = name == "DebugInfo" || name == "OpenCL.DebugInfo.100";
        i.is_non_semantic = has_literals || starts_with(name, "NonSemantic.");
        i.debug_op = starts_with(name, "NonSemantic.Shader.DebugInfo.") ? i.word(4) : none;
        i.is_new = i.is_unknown = set->is_new;
        if (!i.is_unknown) {
            add_id(i, 3);
        }
        for (size_t word = 5; word < i.size && !has_literals && !i.is_unknown; word++) {
            add_id(i, word);
        }
    }

    void read_switch(Instruction &i) const {
        const Instruction *selector = find(i.word(1));
        const Instruction *type = selector ? find(selector->type) : nullptr;
        i.require(type != nullptr && type->op == Op::OpTypeInt,
                  "has a condition of the wrong type");
        const size_t stride = type->word(2) > 32 ? 3 : 2;
        i.require(i.size >= 3 && (i.size - 3) % stride == 0, "has a case without a target");
        add_id(i, 1);
        for (size_t word = 2; word < i.size; word += stride) {
            add_id(i, word);
        }
    }

    void guess_result(Instruction &i, bool is_in_block) const {
        const auto is_free = [&](size_t word) {
            return word < i.size && i.words[word] != 0 && i.words[word] < bound_ &&
                   find(i.words[word]) == nullptr;
        };
        if (i.op <= Op::OpPtrDiff || i.size < 2) {
            return;
        }
        const Instruction *type = find(i.words[1]);
        const bool is_type = type != nullptr && type->type == 0 && type->offset < i.offset &&
                             (type->is_new || starts_with(name_of(type->op), "OpType"));
        if (is_type && is_free(2)) {
            i.type = i.words[1];
            i.result = i.words[2];
        } else if (!is_in_block && is_free(1)) {
            i.result = i.words[1];
        }
    }

    void guess_ids(Instruction &i) const {
        size_t word = 1;
        for (const bool is_taken : {i.type != 0, i.result != 0, starts_with_enumerant(i.op)}) {
            word += is_taken ? 1 : 0;
        }
        for (; word < i.size; word++) {
            if (find(i.words[word]) != nullptr) {
                add_id(i, word);
            }
        }
    }

    Id bound_;
    spvtools::Context context_{SPV_ENV_UNIVERSAL_1_6};
    std::vector<Instruction> instructions_;
    std::unordered_map<Id, const Instruction *> definitions_;
    std::vector<uint32_t> alone_;
};

}  // namespace

std::vector<uint32_t> to_words(std::string_view bytes) {
    if (bytes.empty()) {
        refuse("not SPIR-V: it is empty");
    }
    if (bytes.size() > max_audit_bytes) {
        refuse("too large: the limit is {} MiB", max_audit_bytes >> 20);
    }
    const std::string_view start = bytes.substr(0, 4);
    if (start != std::string_view("\x03\x02\x23\x07", start.size()) &&
        start != std::string_view("\x07\x23\x02\x03", start.size())) {
        refuse_other_format(bytes);
    }
    if (bytes.size() < header_words * 4) {
        refuse("truncated: it ends inside the SPIR-V header, after {} bytes", bytes.size());
    }
    if (bytes.size() % 4 != 0) {
        refuse("truncated: its {} bytes are not a whole number of words", bytes.size());
    }

    std::vector<uint32_t> words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    if (words[0] != spv::MagicNumber) {
        for (uint32_t &word : words) {
            word = __builtin_bswap32(word);
        }
    }
    if ((words[1] & 0xffff00ff) != 0x00010000) {
        refuse("invalid SPIR-V: its version is {:#010x}, and not 1.x", words[1]);
    }
    for (size_t at = header_words; at < words.size(); at += words[at] >> spv::WordCountShift) {
        const size_t size = words[at] >> spv::WordCountShift;
        if (size == 0) {
            refuse("invalid SPIR-V: the instruction at {:#x} has no words", at * 4);
        }
        if (at + size > words.size()) {
            refuse("truncated: it ends inside the instruction at {:#x}", at * 4);
        }
    }
    return words;
}

std::vector<Instruction> decode(const std::vector<uint32_t> &words) {
    return Decoder(words).run();
}

}  // namespace lanewise::auditing
