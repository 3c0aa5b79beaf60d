#include "spirv/module_builder.h"

#include "device/profile.h"
#include "ir/errors.h"
#include "spirv/dead_code.h"

namespace lanewise::spirv {
namespace {

constexpr uint32_t version_1_3 = 0x00010300;
constexpr uint32_t unregistered_generator = 0;

Words string_literal(const std::string &text) {
    Words words(text.size() / 4 + 1, 0);
    for (size_t i = 0; i < text.size(); i++) {
        words[i / 4] |= uint32_t{static_cast<uint8_t>(text[i])} << (8 * (i % 4));
    }
    return words;
}

}  // namespace

Words join(Words front, const Words &back) {
    front.insert(front.end(), back.begin(), back.end());
    return front;
}

void append_instruction(Words &section, spv::Op op, const Words &operands) {
    section.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | word(op));
    section.insert(section.end(), operands.begin(), operands.end());
}

ModuleBuilder::ModuleBuilder(const DeviceProfile &device)
    : capabilities_(device), glsl_instructions_(fresh_id()), entry_point_(fresh_id()) {}

Id ModuleBuilder::type(Type type) {
    Id &id = types_[type];
    id = id != 0 ? id : declare_type(type);
    return id;
}

Id ModuleBuilder::declare_type(Type type) {
    if (type.is_vector()) {
        return interned_type(spv::Op::OpTypeVector,
                             {this->type(type.element_of()), word(type.lanes())});
    }
    if (type.is_bool()) {
        return interned_type(spv::Op::OpTypeBool, {});
    }
    if (type.is_int_or_uint()) {
        return interned_type(spv::Op::OpTypeInt, {word(type.bits()), word(type.is_int())});
    }
    if (type.code() == Type::Float) {
        return interned_type(spv::Op::OpTypeFloat, {word(type.bits())});
    }
    internal_error("SPIR-V has no type for {}", type);
}

Id ModuleBuilder::pointer_type(spv::StorageClass storage, Id pointee) {
    return interned_type(spv::Op::OpTypePointer, {word(storage), pointee});
}

Id ModuleBuilder::interned_type(spv::Op op, const Words &operands) {
    Id &id = interned_[{op, operands}];
    if (id == 0) {
        id = distinct_type(op, operands);
    }
    return id;
}

Id ModuleBuilder::distinct_type(spv::Op op, const Words &operands) {
    const Id id = fresh_id();
    append_instruction(declarations_, op, join({id}, operands));
    return id;
}

Id ModuleBuilder::constant(Type type, uint64_t bits) {
    capabilities_.require_arithmetic(type);
    spv::Op op = spv::Op::OpConstant;
    Words literal;
    if (type.is_bool()) {
        op = bits != 0 ? spv::Op::OpConstantTrue : spv::Op::OpConstantFalse;
    } else if (type.bits() == 64) {
        literal = {word(bits), word(bits >> 32)};
    } else if (type.is_int()) {
        // A narrow signed literal has its sign in the upper bits.
        const int spare = 64 - type.bits();
        literal = {word(static_cast<int64_t>(bits << spare) >> spare)};
    } else {
        literal = {word(bits & ((uint64_t{1} << type.bits()) - 1))};
    }
    const Id id = interned_value(op, this->type(type), literal);
    scalar_constants_.emplace(id, bits);
    return id;
}

std::optional<uint64_t> ModuleBuilder::bits_of(Id id) const {
    const auto found = scalar_constants_.find(id);
    return found == scalar_constants_.end() ? std::nullopt : std::optional(found->second);
}

Id ModuleBuilder::constant_vector(Type type, const Words &lanes) {
    return interned_value(spv::Op::OpConstantComposite, this->type(type), lanes);
}

Id ModuleBuilder::specialization_constant(uint32_t spec_id) {
    // One is a valid default both for a thread count and for the length of an array.
    Id &id = specializations_[spec_id];
    if (id == 0) {
        id = declare_value(spv::Op::OpSpecConstant, type(UInt(32)), {1});
        decorate(id, spv::Decoration::SpecId, {spec_id});
    }
    return id;
}

Id ModuleBuilder::specialization_flag(uint32_t spec_id) {
    Id &id = specializations_[spec_id];
    if (id == 0) {
        id = declare_value(spv::Op::OpSpecConstantFalse, type(Bool()), {});
        decorate(id, spv::Decoration::SpecId, {spec_id});
    }
    return id;
}

Id ModuleBuilder::global_variable(spv::StorageClass storage, Id pointee) {
    return declare_value(spv::Op::OpVariable, pointer_type(storage, pointee), {word(storage)});
}

Id ModuleBuilder::input_variable(spv::BuiltIn builtin, Type type) {
    Id &id = inputs_[builtin];
    if (id == 0) {
        id = global_variable(spv::StorageClass::Input, this->type(type));
        decorate(id, spv::Decoration::BuiltIn, {word(builtin)});
    }
    return id;
}

void ModuleBuilder::decorate(Id target, spv::Decoration decoration, const Words &literals) {
    append_instruction(annotations_, spv::Op::OpDecorate,
                       join({target, word(decoration)}, literals));
}

void ModuleBuilder::decorate_first_member(Id type, spv::Decoration decoration,
                                          const Words &literals) {
    append_instruction(annotations_, spv::Op::OpMemberDecorate,
                       join({type, 0, word(decoration)}, literals));
}

void ModuleBuilder::specialize_thread_counts(const std::array<Id, 3> &counts) {
    const Id size = declare_value(spv::Op::OpSpecConstantComposite, type(UInt(32, 3)),
                                  {counts.begin(), counts.end()});
    decorate(size, spv::Decoration::BuiltIn, {word(spv::BuiltIn::WorkgroupSize)});
}

Words ModuleBuilder::finish(Words function) {
    remove_dead_code(next_id_, annotations_, declarations_, function);
    capabilities_.finish();
    Words module{spv::MagicNumber, version_1_3, unregistered_generator, next_id_, 0};
    for (const spv::Capability capability : capabilities_.list()) {
        append_instruction(module, spv::Op::OpCapability, {word(capability)});
    }
    for (const std::string &extension : capabilities_.extensions()) {
        append_instruction(module, spv::Op::OpExtension, string_literal(extension));
    }
    append_instruction(module, spv::Op::OpExtInstImport,
                       join({glsl_instructions_}, string_literal("GLSL.std.450")));
    const auto model = capabilities_.has_vulkan_memory_model() ? spv::MemoryModel::Vulkan
                                                               : spv::MemoryModel::GLSL450;
    append_instruction(module, spv::Op::OpMemoryModel,
                       {word(spv::AddressingModel::Logical), word(model)});

    Words entry =
        join({word(spv::ExecutionModel::GLCompute), entry_point_}, string_literal("main"));
    for (const auto &[builtin, variable] : inputs_) {
        entry.push_back(variable);
    }
    append_instruction(module, spv::Op::OpEntryPoint, entry);
    append_instruction(module, spv::Op::OpExecutionMode,
                       {entry_point_, word(spv::ExecutionMode::LocalSize), thread_counts_[0],
                        thread_counts_[1], thread_counts_[2]});
    if ((capabilities_.features() & table::ExactFloat16) != 0) {
        using Mode = spv::ExecutionMode;
        for (const Mode mode :
             {Mode::DenormPreserve, Mode::SignedZeroInfNanPreserve, Mode::RoundingModeRTE}) {
            append_instruction(module, spv::Op::OpExecutionMode, {entry_point_, word(mode), 16});
        }
    }
    return join(join(join(std::move(module), annotations_), declarations_), function);
}

Id ModuleBuilder::declare_value(spv::Op op, Id type, const Words &operands) {
    const Id id = fresh_id();
    append_instruction(declarations_, op, join({type, id}, operands));
    return id;
}

Id ModuleBuilder::interned_value(spv::Op op, Id type, const Words &operands) {
    Id &id = interned_[{op, join({type}, operands)}];
    if (id == 0) {
        id = declare_value(op, type, operands);
    }
    return id;
}

}  // namespace lanewise::spirv
