#include "audit/constants.h"

#include "audit/spec_value.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <set>

namespace lanewise::auditing {
namespace {

template <typename Bits, typename Float>
uint64_t bits_of(Float value) {
    Bits bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

/// The bits of `given` as a constant of `type`, or nothing if it doesn't fit. An integer may be
/// given with either signedness.
std::optional<uint64_t> encode(const SpecValue &given, const Type &type) {
    if (type.is(Op::OpTypeFloat)) {
        const double real = std::visit([](auto x) { return static_cast<double>(x); }, given);
        if (type.bits == 64) {
            return bits_of<uint64_t>(real);
        }
        if (std::isfinite(real) && std::abs(real) > std::numeric_limits<float>::max()) {
            return std::nullopt;
        }
        return bits_of<uint32_t>(static_cast<float>(real));
    }
    if (std::holds_alternative<double>(given)) {
        return std::nullopt;
    }
    const int64_t integer = std::visit([](auto x) { return static_cast<int64_t>(x); }, given);
    const uint64_t bits = integer & low_bits(type.bits);
    const bool fits = static_cast<int64_t>(bits) == integer ||
                      (type.bits > 1 && sign_extend(bits, type.bits) == integer);
    return fits ? std::optional(bits) : std::nullopt;
}

}  // namespace

Constants::Constants(const Module &module, const Types &types, Budget &budget,
                     const AuditOptions &options, Id entry_point)
    : ValueBuilder(module, types, budget, scratch_), given_(options.spec) {
    scratch_.blocks.emplace_back();
    give_by_name(options.spec_by_name);
    const std::array<Id, 3> size_constants = find_local_size(entry_point);
    if (options.local_size) {
        give_local_size(*options.local_size, size_constants);
    }

    std::set<uint32_t> spec_ids;
    for (const Instruction &i : module.instructions()) {
        if (i.function == 0 && i.type != 0 && i.op != Op::OpVariable && !i.is_non_semantic) {
            instruction = &i;
            Leaves leaves = define();
            i.require(leaves.size() == types[i.type].leaves, "does not match its type");
            values_.emplace(i.result, std::move(leaves));
            if (const auto id = module.decoration(i.result, spv::Decoration::SpecId)) {
                spec_ids.insert(*id);
            }
        }
    }
    for (const Node &node : scratch_.nodes) {
        facts_.push_back(evaluate(scratch_, node, facts_));
    }
    for (const auto &[id, unused] : options.spec) {
        if (spec_ids.count(id) == 0) {
            remarks_.push_back(fmt::format("The module has no specialization constant {}.", id));
        }
    }

    for (size_t d = 0; d < 3; d++) {
        LatticeValue &size = local_size_[d];
        if (size_constants[d] != 0) {
            size = facts_of(size_constants[d])[0];
        }
        const auto id = module.decoration(size_constants[d], spv::Decoration::SpecId);
        if (id && missing_.count(*id) != 0 && missing_[*id].name.empty()) {
            missing_[*id].name = fmt::format("local size {}", "xyz"[d]);
        }
        if (options.local_size) {
            const uint32_t given = (*options.local_size)[d];
            if (size.is_known() && size.value != given) {
                remarks_.push_back(fmt::format(
                    "The module fixes its local size in {} at {}, but it was audited with {}.",
                    "xyz"[d], size.value, given));
            }
            size = LatticeValue::known(given);
        }
    }
}

std::array<Id, 3> Constants::find_local_size(Id entry_point) {
    std::array<Id, 3> constants{};
    local_size_.fill(LatticeValue::unknown());
    for (const Instruction &i : module.instructions()) {
        if (i.function != 0) {
            break;
        }
        budget.spend(1);
        if ((i.op == Op::OpExecutionMode || i.op == Op::OpExecutionModeId) &&
            i.id(0) == entry_point) {
            for (size_t d = 0; d < 3; d++) {
                if (spv::ExecutionMode(i.word(2)) == spv::ExecutionMode::LocalSize) {
                    local_size_[d] = LatticeValue::known(i.word(3 + d));
                } else if (spv::ExecutionMode(i.word(2)) == spv::ExecutionMode::LocalSizeId) {
                    constants[d] = i.id(1 + d);
                }
            }
        } else if ((i.op == Op::OpConstantComposite || i.op == Op::OpSpecConstantComposite) &&
                   module.decoration(i.result, spv::Decoration::BuiltIn) ==
                       static_cast<uint32_t>(spv::BuiltIn::WorkgroupSize)) {
            return {i.id(0), i.id(1), i.id(2)};  // It overrides the execution mode.
        }
    }
    return constants;
}

void Constants::give_by_name(const std::map<std::string, SpecValue> &values) {
    std::set<std::string> found;
    for (const Instruction &i : module.instructions()) {
        if (values.empty() || i.function != 0) {
            break;
        }
        budget.spend(1);
        const auto id = module.decoration(i.result, spv::Decoration::SpecId);
        if (const auto value = id ? values.find(module.name(i.result)) : values.end();
            value != values.end()) {
            found.insert(value->first);
            if (!give(*id, value->second)) {
                refuse("{:?} is specialization constant {}, which was given two different values",
                       value->first, *id);
            }
        }
    }
    for (const auto &[name, unused] : values) {
        if (found.count(name) == 0) {
            remarks_.push_back(remark_on_unused(name));
        }
    }
}

bool Constants::give(uint32_t id, const SpecValue &value) {
    return is_same_value(given_.try_emplace(id, value).first->second, value);
}

void Constants::give_local_size(const std::array<uint32_t, 3> &size,
                                const std::array<Id, 3> &constants) {
    for (size_t d = 0; d < 3; d++) {
        if (const auto id = module.decoration(constants[d], spv::Decoration::SpecId)) {
            if (!give(*id, int64_t{size[d]})) {
                refuse("the local size in {} is specialization constant {}, which was given two "
                       "different values",
                       "xyz"[d], *id);
            }
        }
    }
}

Leaves Constants::define() {
    const Instruction &i = *instruction;
    const Type &type = types[i.type];
    const auto number = [&] {
        return (i.word(3) | (i.size > 4 ? uint64_t{i.word(4)} << 32 : 0)) & low_bits(type.bits);
    };
    switch (i.is_unknown || type.is_opaque ? Op::OpUndef : i.op) {
    case Op::OpConstantTrue:
    case Op::OpConstantFalse:
        return {literal(i.op == Op::OpConstantTrue ? 1 : 0)};
    case Op::OpConstant:
        return {literal(number())};
    case Op::OpConstantNull:
        return Leaves(type.leaves, literal(0));
    case Op::OpSpecConstantTrue:
    case Op::OpSpecConstantFalse:
        return {constant(specialize(i.op == Op::OpSpecConstantTrue ? 1 : 0))};
    case Op::OpSpecConstant:
        return {constant(specialize(number()))};
    case Op::OpConstantComposite:
    case Op::OpSpecConstantComposite:
        return compute(Op::OpCompositeConstruct);
    case Op::OpSpecConstantOp:
        return compute(static_cast<Op>(i.word(3)));
    default:
        return compute(Op::OpUndef);
    }
}

LatticeValue Constants::specialize(uint64_t default_value) {
    const std::optional<uint32_t> id =
        module.decoration(instruction->result, spv::Decoration::SpecId);
    if (!id) {
        return LatticeValue::known(default_value, from_given_spec);
    }
    const auto given = given_.find(*id);
    if (given == given_.end()) {
        const Origins next_bit = Origins{1} << missing_.size() % missing_spec_bits;
        Missing &missing = missing_.try_emplace(*id, Missing{next_bit, ""}).first->second;
        if (missing.name.empty()) {
            missing.name = module.name(instruction->result);
        }
        return {LatticeValue::State::Default, default_value, missing.bit};
    }

    const Type &type = types[instruction->type];
    const std::optional<uint64_t> bits = encode(given->second, type);
    if (!bits) {
        refuse("specialization constant {} is {}, which can't hold {}", *id,
               type.is(Op::OpTypeBool)
                   ? "a bool"
                   : fmt::format("{} of {} bits", type.is(Op::OpTypeInt) ? "an integer" : "a float",
                                 type.bits),
               std::visit([](auto x) { return fmt::format("{}", x); }, given->second));
    }
    const bool is_half = type.is(Op::OpTypeFloat) && type.bits < 32;
    return is_half ? LatticeValue::unknown(from_given_spec)
                   : LatticeValue::known(*bits, from_given_spec);
}

const Leaves &Constants::value(Id id) {
    const auto found = values_.find(id);
    if (found == values_.end()) {
        refuse("invalid SPIR-V: %{} is used as a constant, but is not one", id);
    }
    return found->second;
}

std::vector<LatticeValue> Constants::facts_of(Id constant) {
    std::vector<LatticeValue> facts;
    for (const NodeId leaf : value(constant)) {
        facts.push_back(facts_[leaf]);
    }
    return facts;
}

std::map<uint32_t, std::string> Constants::missing(Origins origins) const {
    std::map<uint32_t, std::string> names;
    if ((origins & low_bits(missing_spec_bits)) != 0) {
        budget.spend(missing_.size());
        for (const auto &[id, missing] : missing_) {
            if ((origins & missing.bit) != 0) {
                budget.spend(missing.name.size() / 8);
                names.emplace(id, missing.name);
            }
        }
    }
    return names;
}

}  // namespace lanewise::auditing
