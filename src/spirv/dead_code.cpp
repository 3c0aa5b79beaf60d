#include "spirv/dead_code.h"

namespace lanewise::spirv {
namespace {

using spv::Op;

struct InstructionView {
    const uint32_t *words;

    Op op() const { return static_cast<Op>(words[0] & spv::OpCodeMask); }
    const uint32_t *begin() const { return words + 1; }
    const uint32_t *end() const { return words + (words[0] >> spv::WordCountShift); }
    uint32_t operator[](size_t operand) const { return begin()[operand]; }

    /// Zero if it has none.
    Id result() const {
        bool has_result = false, has_type = false;
        spv::HasResultAndType(op(), &has_result, &has_type);
        return has_result ? (*this)[has_type ? 1 : 0] : 0;
    }
};

std::vector<InstructionView> instructions_of(const Words &section) {
    std::vector<InstructionView> list;
    for (const uint32_t *at = section.data(); at != section.data() + section.size();
         at = list.back().end()) {
        list.push_back({at});
    }
    return list;
}

bool is_needed_even_if_unused(const InstructionView &instruction) {
    const Op op = instruction.op();
    if (op == Op::OpVariable) {
        return instruction[2] != word(spv::StorageClass::Function);
    }
    return instruction.result() == 0 || (op >= Op::OpAtomicLoad && op <= Op::OpAtomicXor) ||
           op == Op::OpAtomicFAddEXT ||
           (op >= Op::OpSpecConstantTrue && op <= Op::OpSpecConstantComposite) ||
           op == Op::OpFunction || op == Op::OpLabel || op == Op::OpPhi;
}

class Liveness {
public:
    Liveness(Id bound, const Words &function)
        : is_used_(bound), private_array_of_(bound), is_kept_(bound) {
        for (const InstructionView &instruction : instructions_of(function)) {
            if (instruction.op() == Op::OpVariable) {
                private_array_of_[instruction.result()] = instruction.result();
            } else if (instruction.op() == Op::OpAccessChain) {
                private_array_of_[instruction.result()] = private_array_of_[instruction[2]];
            } else if (instruction.op() == Op::OpLoad) {
                read_arrays_.insert(private_array_of_[instruction[2]]);
            } else if (instruction.op() == Op::OpPhi) {
                use_operands(instruction);  // only a phi can name what comes after it
            }
        }
    }

    /// Works backwards, so that each instruction is seen after all that use it.
    void sweep(Words &section) {
        std::vector<InstructionView> list = instructions_of(section), kept;
        for (const InstructionView &instruction : reverse_view(list)) {
            if (is_live(instruction)) {
                use_operands(instruction);
                kept.push_back(instruction);
            }
        }
        Words result;
        for (const InstructionView &instruction : reverse_view(kept)) {
            result.insert(result.end(), instruction.words, instruction.end());
        }
        section = std::move(result);
    }

private:
    bool is_live(const InstructionView &instruction) {
        if (instruction.op() == Op::OpStore) {
            const Id array = private_array_of_[instruction[0]];
            return array == 0 || read_arrays_.count(array) != 0;
        }
        if (instruction.op() == Op::OpDecorate || instruction.op() == Op::OpMemberDecorate) {
            return is_kept_[instruction[0]];
        }
        const bool is_kept =
            is_needed_even_if_unused(instruction) || is_used_[instruction.result()];
        is_kept_[instruction.result()] = is_kept;
        return is_kept;
    }

    void use_operands(const InstructionView &instruction) {
        for (const uint32_t operand : instruction) {
            if (operand < is_used_.size()) {
                is_used_[operand] = true;
            }
        }
    }

    std::vector<bool> is_used_;
    std::vector<Id> private_array_of_;  // for each pointer, or zero
    std::set<Id> read_arrays_;
    std::vector<bool> is_kept_;
};

}  // namespace

void remove_dead_code(Id bound, Words &annotations, Words &declarations, Words &function) {
    Liveness liveness(bound, function);
    liveness.sweep(function);
    liveness.sweep(declarations);
    liveness.sweep(annotations);
}

}  // namespace lanewise::spirv
