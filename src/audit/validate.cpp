#include "audit/validate.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <utility>

namespace lanewise::auditing {
namespace {

constexpr size_t max_validator_cost = 4'000'000;
constexpr size_t max_validated_names = 500;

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

uint32_t first_word(Op op, uint32_t size) {
    return size << spv::WordCountShift | static_cast<uint32_t>(op);
}

/// Whether a flattened module has nothing in its place.
bool vanishes(const Module &module, const Instruction &i) {
    if (i.op == Op::OpFunctionCall) {
        return module.definition(i.type).op == Op::OpTypeVoid;
    }
    return i.op == Op::OpSelectionMerge || i.op == Op::OpLoopMerge || ends_block(i.op);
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

void run_validator(const std::vector<uint32_t> &words) {
    spvtools::ValidatorOptions options;
    options.SetScalarBlockLayout(true);
    options.SetWorkgroupScalarBlockLayout(true);
    options.SetAllowLocalSizeId(true);
    options.SetFriendlyNames(false);

    std::string message;
    spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
    tools.SetMessageConsumer([&](spv_message_level_t, const char *, const spv_position_t &,
                                 const char *text) { message = text; });
    if (!tools.Validate(words.data(), words.size(), options)) {
        message.erase(message.find_last_not_of(" \n") + 1);
        std::replace(message.begin(), message.end(), '\n', ' ');
        refuse("invalid SPIR-V: {}", message);
    }
}

}  // namespace

bool validate(const Module &module) {
    const std::vector<Instruction> &instructions = module.instructions();
    const bool whole = validator_cost(module) <= max_validator_cost;

    // To word an error, the validator makes names unique, in quadratic time too.
    const size_t names = std::count_if(instructions.begin(), instructions.end(),
                                       [](const Instruction &i) { return i.op == Op::OpName; });
    const bool keep_names = whole && names <= max_validated_names;

    std::vector<uint32_t> words(module.words().begin(), module.words().begin() + header_words);
    Flattener flattener(module);
    for (const Instruction &i : instructions) {
        if (i.op == Op::OpName && !keep_names) {
            i.require(module.find(i.id(0)) != nullptr, "names an id that is never defined");
        } else if (whole || !flattener.replace(i, words)) {
            words.insert(words.end(), i.words, i.words + i.size);
        }
    }
    run_validator(words);
    return whole;
}

}  // namespace lanewise::auditing
