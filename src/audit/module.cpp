#include "audit/module.h"

#include <spirv-tools/libspirv.hpp>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>

namespace lanewise::auditing {
namespace {

constexpr size_t max_text_bytes = 1024;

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

/// In this machine's byte order, with every instruction whole.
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

struct ParserState {
    const std::vector<uint32_t> &words;
    std::vector<Instruction> &instructions;
    size_t at = header_words;
};

spv_result_t add_instruction(void *user_data, const spv_parsed_instruction_t *parsed) {
    auto &state = *static_cast<ParserState *>(user_data);
    Instruction &instruction = state.instructions.emplace_back();
    instruction.op = static_cast<Op>(parsed->opcode);
    instruction.type = parsed->type_id;
    instruction.result = parsed->result_id;
    instruction.words = &state.words[state.at];
    instruction.size = instruction.first_literal = parsed->num_words;
    instruction.offset = state.at * 4;
    for (size_t i = 0; i < parsed->num_operands; i++) {
        const spv_parsed_operand_t &operand = parsed->operands[i];
        if (operand.type == SPV_OPERAND_TYPE_ID || operand.type == SPV_OPERAND_TYPE_SCOPE_ID ||
            operand.type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID) {
            instruction.ids.push_back(parsed->words[operand.offset]);
            instruction.first_literal = operand.offset + 1;
        }
    }
    state.at += parsed->num_words;
    return SPV_SUCCESS;
}

}  // namespace

uint32_t Instruction::word(size_t index) const {
    require(index < size, "has too few operands");
    return words[index];
}

Id Instruction::id(size_t index) const {
    require(index < ids.size(), "has too few operands");
    return ids[index];
}

std::string Instruction::text(size_t index) const {
    std::string result;
    for (size_t i = 0; i < max_text_bytes; i++) {
        const char c = static_cast<char>(word(index + i / 4) >> (i % 4 * 8));
        if (c == 0) {
            break;
        }
        result += c;
    }
    return result;
}

void Instruction::fail(const char *problem) const {
    refuse("invalid SPIR-V: the {} at {:#x} {}", name_of(op), offset, problem);
}

std::string name_of(Op op) {
    return std::string("Op") + spvOpcodeString(static_cast<uint32_t>(op));
}

bool ends_block(Op op) {
    return (op >= Op::OpBranch && op <= Op::OpUnreachable) || op == Op::OpTerminateInvocation ||
           op == Op::OpIgnoreIntersectionKHR || op == Op::OpTerminateRayKHR ||
           op == Op::OpEmitMeshTasksEXT;
}

Module::Module(const void *data, size_t bytes)
    : words_(to_words({static_cast<const char *>(data), bytes})) {
    parse();
    read_annotations();
    check_complete();
    attach_lines();
}

void Module::parse() {
    const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
    ParserState state{words_, instructions_};
    spv_diagnostic raw = nullptr;
    const spv_result_t result = spvBinaryParse(context.CContext(), &state, words_.data(),
                                               words_.size(), nullptr, add_instruction, &raw);
    const std::unique_ptr<spv_diagnostic_t, void (*)(spv_diagnostic)> diagnostic(
        raw, spvDiagnosticDestroy);
    if (result != SPV_SUCCESS) {
        refuse("invalid SPIR-V, or newer than SPIRV-Tools {} can read: {}",
               spvSoftwareVersionString(), diagnostic ? diagnostic->error : "no reason was given");
    }

    Id function = 0;
    for (uint32_t i = 0; i < instructions_.size(); i++) {
        Instruction &instruction = instructions_[i];
        if (instruction.result != 0) {
            definitions_.emplace(instruction.result, i);
        }
        if (instruction.op == Op::OpFunction) {
            function = instruction.result;
        }
        instruction.function = function;
        if (instruction.op == Op::OpFunctionEnd) {
            function = 0;
        }
    }
}

void Module::read_annotations() {
    Budget budget(words_.size());
    const auto apply_group = [&](Id group, Id target, uint32_t member) {
        auto entry = decorations_.lower_bound({group, none, {}});
        for (; entry != decorations_.end() && std::get<0>(entry->first) == group; ++entry) {
            budget.spend(16);
            decorations_[{target, member, std::get<2>(entry->first)}] = entry->second;
        }
    };
    for (const Instruction &i : instructions_) {
        if (i.op == Op::OpName) {
            names_[i.id(0)] = &i;
        } else if (i.op == Op::OpDecorate) {
            decorations_[{i.id(0), none, spv::Decoration(i.word(2))}] = i.size > 3 ? i.word(3) : 0;
        } else if (i.op == Op::OpMemberDecorate) {
            decorations_[{i.id(0), i.word(2), spv::Decoration(i.word(3))}] =
                i.size > 4 ? i.word(4) : 0;
        } else if (i.op == Op::OpGroupDecorate || i.op == Op::OpGroupMemberDecorate) {
            for (size_t k = 1; k < i.ids.size(); k++) {
                apply_group(i.id(0), i.id(k),
                            i.op == Op::OpGroupDecorate ? none : i.word(2 * k + 1));
            }
        } else if (i.op == Op::OpEntryPoint &&
                   spv::ExecutionModel(i.word(1)) == spv::ExecutionModel::GLCompute) {
            entry_points_.push_back(&i);
        }
    }
}

void Module::check_complete() const {
    bool has_function = false;
    bool has_entry_point = false;
    for (const Instruction &i : instructions_) {
        has_function |= i.op == Op::OpFunction;
        has_entry_point |= i.op == Op::OpEntryPoint;
    }
    if (!has_function) {
        refuse("truncated: it ends before its first function{}",
               has_entry_point ? "" : ", and has no compute entry point");
    }
    if (instructions_.back().function != 0 && instructions_.back().op != Op::OpFunctionEnd) {
        refuse("truncated: it ends inside a function");
    }
    for (const Instruction &i : instructions_) {
        if ((i.op == Op::OpFunctionCall || i.op == Op::OpEntryPoint) && !find(i.id(0))) {
            refuse("truncated or invalid: the function %{} is used but never defined", i.id(0));
        }
    }
    if (entry_points_.empty()) {
        refuse("no compute entry point: only Vulkan compute shaders (GLCompute) can be audited");
    }
}

void Module::attach_lines() {
    Id debug_set = none;
    Id file = 0;
    uint32_t line = 0;
    const Instruction *last_located = nullptr;
    for (Instruction &i : instructions_) {
        const bool is_debug = i.op == Op::OpExtInst && i.id(0) == debug_set;
        if (i.op == Op::OpExtInstImport && i.text(2) == "NonSemantic.Shader.DebugInfo.100") {
            debug_set = i.result;
        } else if (i.op == Op::OpLine) {
            file = i.id(0);
            line = i.word(2);
        } else if (is_debug && i.word(4) == NonSemanticShaderDebugInfo100DebugLine) {
            file = definition(i.id(1)).id(1);
            line = definition(i.id(2)).word(3);
        }
        i.file = file;
        i.line = line;
        if (file != 0 || i.op == Op::OpFunctionEnd) {
            last_located = file != 0 ? &i : nullptr;
        } else if (i.op == Op::OpBranchConditional || i.op == Op::OpSwitch) {
            // Compilers leave branches without a line, and the phi that ends a && too.
            const Instruction *condition = find(i.id(0));
            const Instruction *near = condition && condition->file != 0 ? condition : last_located;
            i.file = near ? near->file : 0;
            i.line = near ? near->line : 0;
        }
        if (ends_block(i.op) || i.op == Op::OpNoLine ||
            (is_debug && i.word(4) == NonSemanticShaderDebugInfo100DebugNoLine)) {
            file = line = 0;
        }
    }
}

const Instruction *Module::find(Id id) const {
    const auto found = definitions_.find(id);
    return found == definitions_.end() ? nullptr : &instructions_[found->second];
}

const Instruction &Module::definition(Id id) const {
    const Instruction *found = find(id);
    if (found == nullptr) {
        refuse("invalid SPIR-V: %{} is used but never defined", id);
    }
    return *found;
}

std::optional<uint32_t> Module::decoration(Id target, spv::Decoration decoration,
                                           uint32_t member) const {
    const auto found = decorations_.find({target, member, decoration});
    return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

std::string Module::name(Id id) const {
    const auto found = names_.find(id);
    return found == names_.end() ? "" : found->second->text(2);
}

std::string Module::instruction_set(const Instruction &extended) const {
    return definition(extended.id(0)).text(2);
}

}  // namespace lanewise::auditing
