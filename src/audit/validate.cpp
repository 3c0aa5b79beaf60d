#include "audit/validate.h"

#include "audit/downgrade.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <utility>

namespace lanewise::auditing {
namespace {

constexpr size_t max_validator_cost = 4'000'000;
constexpr size_t max_validated_names = 500;
constexpr uint32_t last_known_version = 0x00010600;

/// About the number of pairs that the validator looks at. It walks a block's dominators once for
/// each construct that the block is in, and a call graph once for each function.
size_t validator_cost(const Module &module) {
    size_t cost = 0;
    size_t blocks = 0;
    size_t depths = 0;
    size_t functions = 0;
    size_t calls = 0;
    std::vector<Id> open_merges;
    for (const Instruction &i : module.instructions()) {
        if (i.op == Op::OpSelectionMerge || i.op == Op::OpLoopMerge) {
            open_merges.push_back(i.id(0));
        } else if (i.op == Op::OpLabel) {
            if (!open_merges.empty() && open_merges.back() == i.result) {
                open_merges.pop_back();
            }
            blocks++;
            depths += 1 + open_merges.size();
        } else if (i.op == Op::OpFunctionCall) {
            calls++;
        } else if (i.op == Op::OpFunctionEnd) {
            cost += blocks * depths;
            functions++;
            blocks = depths = 0;
            open_merges.clear();
        }
    }
    return cost + functions * std::min(calls, functions * functions);
}

/// Whether a flattened module has nothing in its place.
bool vanishes(const Module &module, const Instruction &i) {
    if (i.op == Op::OpFunctionCall) {
        return module.definition(i.type).op == Op::OpTypeVoid;
    }
    return i.op == Op::OpSelectionMerge || i.op == Op::OpLoopMerge || i.ends_block;
}

/// Each function as one block without calls. Blocks come after their dominators, so every value
/// is still defined before it is used.
class Flattener {
public:
    explicit Flattener(const Module &module) : module_(module) {}

    /// Appends what stands for `i`, or returns false if `i` stays as it is.
    bool replace(const Instruction &i, std::vector<uint32_t> &words) {
        switch (i.op) {
        case Op::OpLabel:
            return std::exchange(in_body_, true);
        case Op::OpFunctionEnd:
            if (std::exchange(in_body_, false)) {
                words.push_back(first_word(Op::OpUnreachable, 1));
            }
            return false;
        case Op::OpDecorate:
            return vanishes(module_, module_.definition(i.id(0)));
        case Op::OpPhi:
            for (size_t k = 0; k < i.ids.size(); k += 2) {
                if (module_.definition(i.id(k)).offset < i.offset) {
                    words.insert(words.end(),
                                 {first_word(Op::OpCopyObject, 4), i.type, i.result, i.id(k)});
                    return true;
                }
            }
            break;
        case Op::OpFunctionCall:
            if (module_.definition(i.type).op == Op::OpTypePointer) {
                return false;  // An undefined pointer may not be used.
            }
            if (vanishes(module_, i)) {
                return true;
            }
            break;
        default:
            return vanishes(module_, i);
        }
        words.insert(words.end(), {first_word(Op::OpUndef, 3), i.type, i.result});
        return true;
    }

private:
    const Module &module_;
    bool in_body_ = false;
};

/// Returns what is wrong, or nothing.
std::string run_validator(const std::vector<uint32_t> &words, bool skips_layout) {
    spvtools::ValidatorOptions options;
    options.SetSkipBlockLayout(skips_layout);
    options.SetScalarBlockLayout(true);
    options.SetWorkgroupScalarBlockLayout(true);
    options.SetAllowLocalSizeId(true);
    options.SetFriendlyNames(false);

    std::string message;
    spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
    tools.SetMessageConsumer([&](spv_message_level_t, const char *, const spv_position_t &,
                                 const char *text) { message = text; });
    if (tools.Validate(words.data(), words.size(), options)) {
        return "";
    }
    message.erase(message.find_last_not_of(" \n") + 1);
    std::replace(message.begin(), message.end(), '\n', ' ');
    return message.empty() ? "the validator gives no reason" : message;
}

/// Whether `i` may change the rules for other instructions, as the capability for long vectors
/// does. A new source language doesn't, and cooperative matrices bring only rules of their own.
bool may_change_rules(const Instruction &i) {
    const bool is_matrix_capability =
        i.op == Op::OpCapability &&
        spv::Capability(i.word(1)) == spv::Capability::CooperativeMatrixKHR;
    return i.is_unknown && i.op != Op::OpSource && !is_matrix_capability;
}

}  // namespace

Validation validate(const Module &module) {
    const std::vector<Instruction> &instructions = module.instructions();
    const bool whole = validator_cost(module) <= max_validator_cost;

    // To word an error, the validator makes names unique, in quadratic time too.
    const size_t names = std::count_if(instructions.begin(), instructions.end(),
                                       [](const Instruction &i) { return i.op == Op::OpName; });
    const bool keep_names = whole && names <= max_validated_names;

    std::vector<uint32_t> words(module.words().begin(), module.words().begin() + header_words);
    words[1] = std::min(words[1], last_known_version);
    Flattener flattener(module);
    const Downgrade downgrade(module);
    for (const Instruction &i : instructions) {
        if ((i.op != Op::OpName || keep_names) && (whole || !flattener.replace(i, words)) &&
            !downgrade.replace(i, words)) {
            words.insert(words.end(), i.words, i.words + i.size);
        }
    }

    Validation validation{{}, run_validator(words, downgrade.has_new_types())};
    const bool is_newer = module.words()[1] > last_known_version ||
                          std::any_of(instructions.begin(), instructions.end(), may_change_rules);
    if (!validation.objection.empty() && !is_newer) {
        refuse("invalid SPIR-V: {}", validation.objection);
    }
    if (!validation.objection.empty()) {
        validation.remarks.push_back(fmt::format(
            "It is newer than SPIRV-Tools {}, which can't tell whether it is valid. Check it with "
            "a current spirv-val. The older one says: {}",
            spvSoftwareVersionString(), validation.objection));
    }
    if (!whole) {
        validation.remarks.emplace_back("The module is too large to validate the nesting of its "
                                        "control flow quickly. spirv-val checks that.");
    }
    return validation;
}

}  // namespace lanewise::auditing
