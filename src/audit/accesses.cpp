#include "audit/accesses.h"

#include <algorithm>
#include <utility>

namespace lanewise::auditing {
namespace {

using Storage = spv::StorageClass;

Storage storage_of(const Type &pointer) {
    return static_cast<Storage>(pointer.definition->word(2));
}

bool is_buffer(Storage storage) {
    return storage == Storage::StorageBuffer || storage == Storage::Uniform ||
           storage == Storage::PhysicalStorageBuffer;
}

}  // namespace

bool Accesses::points_to_slots(const Type &type) {
    return type.is(Op::OpTypePointer) &&
           (storage_of(type) == Storage::Function || storage_of(type) == Storage::Private);
}

NodeId Accesses::add_input() {
    return builder_.add_to(0, Kind::Input, {}, inputs_++);
}

void Accesses::declare_parameter(Id parameter, uint32_t position) {
    first_slot(parameter, position);
}

uint32_t Accesses::first_slot(Id variable, uint32_t parameter) {
    if (const auto found = first_slots_.find(variable); found != first_slots_.end()) {
        return found->second;
    }
    const Instruction &definition = module_.definition(variable);
    Leaves initial(pointer_of(variable).type->leaves, builder_.undefined());
    if (parameter != none || (definition.function == 0 && !is_entry_point_)) {
        std::generate(initial.begin(), initial.end(), [&] { return add_input(); });
        builder_.function.references.push_back(
            {variable, parameter, std::vector<bool>(initial.size())});
    } else if (!definition.ids.empty()) {
        const Leaves &initializer = builder_.value(definition.id(0));
        definition.require(initializer.size() == initial.size() &&
                               module_.definition(definition.id(0)).function == 0,
                           "has an initializer that is not a constant of its type");
        initial = initializer;
    }
    return first_slots_[variable] = slots_.add(initial);
}

Leaves Accesses::read_written_references() {
    Leaves values;
    for (Reference &reference : builder_.function.references) {
        const uint32_t first = first_slots_.at(reference.variable);
        for (uint32_t i = 0; i < reference.is_written.size(); i++) {
            if (slots_.is_written(first + i)) {
                reference.is_written[i] = true;
                values.push_back(slots_.read(first + i));
            }
        }
    }
    return values;
}

void Accesses::note_decorations(Place &place, Id target, uint32_t member) const {
    place.is_non_writable |=
        module_.decoration(target, spv::Decoration::NonWritable, member).has_value();
    place.is_volatile |= module_.decoration(target, spv::Decoration::Volatile, member).has_value();
}

const Accesses::Pointer &Accesses::pointer_of(Id id) {
    const auto found = pointers_.find(id);
    return found != pointers_.end() ? found->second
                                    : pointers_.emplace(id, root_pointer(id)).first->second;
}

Accesses::Pointer Accesses::root_pointer(Id id) {
    const Instruction &definition = module_.definition(id);
    const Type &type = builder_.types[definition.type];
    definition.require(type.is(Op::OpTypePointer), "is used as a pointer, but is not one");

    Pointer pointer;
    pointer.place.storage = storage_of(type);
    pointer.type = &builder_.types[type.definition->id(0)];
    note_decorations(pointer.place, id, none);
    if (definition.op != Op::OpVariable &&
        !(definition.op == Op::OpFunctionParameter && points_to_slots(type))) {
        definition.require(!points_to_slots(type), "is a pointer that can't be followed");
        pointer.is_in_struct = true;
        return pointer;
    }

    pointer.place.variable = id;
    if (points_to_slots(type) || pointer.place.storage == Storage::Input) {
        pointer.choices.emplace_back();
    }
    pointer.is_in_block =
        pointer.place.storage != Storage::UniformConstant && module_.is_constant_memory(id);
    return pointer;
}

void Accesses::copy_pointer(Id result, Id source) {
    pointers_.emplace(result, pointer_of(source));
}

NodeId Accesses::access_chain() {
    const Instruction &chain = *builder_.instruction;
    Pointer pointer = pointer_of(chain.id(0));
    const bool has_element =
        chain.op == Op::OpPtrAccessChain || chain.op == Op::OpInBoundsPtrAccessChain;
    std::vector<NodeId> operands;
    for (size_t i = 0; i < chain.ids.size(); i++) {
        operands.push_back(builder_.scalar(chain.id(i)));
        if (i > (has_element ? 1 : 0)) {
            step(pointer, chain.id(i));
        }
    }
    if (is_buffer(pointer.place.storage)) {
        builder_.add(Kind::BufferIndex, operands);
    }
    if (pointer.is_in_block && pointer.component != none) {
        builder_.note_component_index(pointer.component,
                                      {builder_.add(Kind::BlockVector, {operands[0]})});
    }
    pointers_.emplace(chain.result, std::move(pointer));
    return builder_.add({chain.op}, std::move(operands));
}

void Accesses::step(Pointer &pointer, Id index) {
    const Instruction &chain = *builder_.instruction;
    const Type &composite = *pointer.type;
    const Instruction &definition = module_.definition(index);
    const uint32_t literal = definition.op == Op::OpConstant       ? definition.word(3)
                             : definition.op == Op::OpConstantNull ? 0
                                                                   : none;
    pointer.type = &part_of(composite, literal, chain);
    pointer.is_in_collapsed |= composite.is_collapsed;
    if (composite.is(Op::OpTypeStruct)) {
        note_decorations(pointer.place, composite.definition->result, literal);
        if (!std::exchange(pointer.is_in_struct, true)) {
            pointer.place.member = literal;
        }
    } else if (composite.is(Op::OpTypeVector) && literal == none) {
        pointer.component = builder_.scalar(index);
        pointer.vector_size = pointer.is_in_collapsed ? 1 : composite.count;
        pointer.vector_choices = pointer.choices;
    }
    if (pointer.is_in_collapsed) {
        return;
    }

    builder_.budget.spend(pointer.choices.size());
    std::vector<Choice> choices;
    for (const Choice &choice : pointer.choices) {
        if (literal < composite.count) {
            choices.push_back(
                {choice.first_leaf + first_leaf(composite, literal, chain), choice.condition});
            continue;
        }
        for (uint32_t i = 0; i < composite.count; i++) {
            NodeId condition = builder_.equals(builder_.scalar(index), i);
            if (choice.condition != none) {
                condition =
                    builder_.add({Op::OpLogicalAnd, 0, 1, 1}, {choice.condition, condition});
            }
            choices.push_back({choice.first_leaf + first_leaf(composite, i, chain), condition});
        }
    }
    pointer.choices = std::move(choices);
}

NodeId Accesses::built_in(Id variable, uint32_t component) {
    const auto which = static_cast<spv::BuiltIn>(
        module_.decoration(variable, spv::Decoration::BuiltIn).value_or(none));
    const std::array<LatticeValue, 3> &sizes = constants_.local_size();
    LatticeValue size = sizes[component % 3];
    const auto uniform = [&] {
        const NodeId id = builder_.add({Op::OpLoad}, {builder_.scalar(variable)}, component);
        builder_.function.built_ins[id] = {which, component};
        return id;
    };
    switch (which) {
    case spv::BuiltIn::NumWorkgroups:
    case spv::BuiltIn::WorkgroupId:
    case spv::BuiltIn::WorkgroupSize:
    case spv::BuiltIn::NumSubgroups:
    case spv::BuiltIn::SubgroupSize:
    case spv::BuiltIn::DeviceIndex:
    case spv::BuiltIn::WarpsPerSMNV:
    case spv::BuiltIn::SMCountNV:
        return uniform();
    case spv::BuiltIn::GlobalInvocationId:
        if (size.is_known() && size.value == 1) {
            return uniform();
        }
        size = LatticeValue::unknown(size.origins);
        break;
    case spv::BuiltIn::LocalInvocationId:
        break;
    default:
        size = fold({Op::OpIMul}, fold({Op::OpIMul}, sizes[0], sizes[1]), sizes[2]);
        size.origins = sizes[0].origins | sizes[1].origins | sizes[2].origins;
        if (which != spv::BuiltIn::LocalInvocationIndex) {
            size = LatticeValue::unknown(size.origins);
        }
    }
    const Origins origins = (size.origins & ~from_given_spec) | from_invocation_id;
    std::vector<LatticeValue> &facts = builder_.function.facts;
    facts.push_back(size.is_known() ? LatticeValue::at_most(size.value - 1, origins)
                                    : LatticeValue::unknown(origins));
    const NodeId id = builder_.add(Kind::InvocationId, {}, facts.size() - 1);
    builder_.function.built_ins[id] = {which, component};
    return id;
}

Leaves Accesses::read_choices(const Pointer &pointer, const std::vector<Choice> &choices,
                              uint32_t count) {
    const Id variable = pointer.place.variable;
    const bool is_input = pointer.place.storage == Storage::Input;
    const uint32_t first = is_input ? 0 : first_slot(variable);
    Leaves result(count, none);
    for (const Choice &choice : choices) {
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t leaf = choice.first_leaf + i;
            const NodeId value = is_input ? built_in(variable, leaf) : slots_.read(first + leaf);
            result[i] =
                result[i] == none ? value : builder_.select(choice.condition, value, result[i]);
        }
    }
    return result;
}

void Accesses::note_component(const Pointer &pointer) {
    if (pointer.component != none) {
        builder_.note_component_index(
            pointer.component, read_choices(pointer, pointer.vector_choices, pointer.vector_size));
    }
}

NodeId Accesses::add_access(Kind kind, const Place &place, std::vector<NodeId> operands) {
    std::vector<Place> &places = builder_.function.places;
    places.push_back(place);
    return builder_.add(kind, std::move(operands), places.size() - 1);
}

Leaves Accesses::load(Id id) {
    const NodeId address = builder_.scalar(id);
    const Pointer &pointer = pointer_of(id);
    const Type &type = *pointer.type;
    if (!pointer.choices.empty()) {
        note_component(pointer);
        return pointer.is_in_collapsed
                   ? builder_.mix({read_choices(pointer, pointer.choices, 1)[0], address}, type)
                   : read_choices(pointer, pointer.choices, type.leaves);
    }
    if (pointer.place.storage == Storage::Workgroup) {
        return builder_.parts_of(add_access(Kind::SharedLoad, pointer.place, {address}), type);
    }
    if (!pointer.is_in_block && pointer.place.storage != Storage::UniformConstant) {
        return builder_.parts_of(add_access(Kind::BufferLoad, pointer.place, {address}), type);
    }
    Leaves leaves = builder_.parts_of(builder_.add({Op::OpLoad}, {address}), type);
    for (uint32_t i = 0; i < type.leaves; i++) {
        if (type.in_vector[i]) {
            leaves[i] = builder_.add(Kind::BlockVector, {leaves[i]});
        }
    }
    return leaves;
}

void Accesses::store(Id id, const Leaves &value) {
    const NodeId address = builder_.scalar(id);
    const Pointer &pointer = pointer_of(id);
    builder_.instruction->require(value.size() == pointer.type->leaves &&
                                      pointer.place.storage != Storage::Input,
                                  "can't write that value there");
    if (pointer.choices.empty()) {
        const bool is_shared = pointer.place.storage == Storage::Workgroup;
        const bool is_scalar = is_shared && value.size() == 1 && value[0] != none;
        add_access(is_shared ? Kind::SharedStore : Kind::BufferStore, pointer.place,
                   is_scalar ? Leaves{address, value[0]} : Leaves{});
        return;
    }

    note_component(pointer);
    const uint32_t first = first_slot(pointer.place.variable);
    for (const Choice &choice : pointer.choices) {
        const auto write = [&](uint32_t leaf, NodeId node) {
            const uint32_t slot = first + choice.first_leaf + leaf;
            slots_.write(slot, choice.condition == none
                                   ? node
                                   : builder_.select(choice.condition, node, slots_.read(slot)));
        };
        if (pointer.is_in_collapsed) {
            std::vector<NodeId> sources{slots_.read(first + choice.first_leaf), address};
            std::remove_copy(value.begin(), value.end(), std::back_inserter(sources), none);
            write(0, builder_.add(Kind::Mix, std::move(sources)));
            continue;
        }
        for (uint32_t i = 0; i < value.size(); i++) {
            if (value[i] != none) {
                write(i, value[i]);
            }
        }
    }
}

void Accesses::clobber(Id id) {
    const Pointer &pointer = pointer_of(id);
    if (!pointer.place.is_non_writable && !pointer.is_in_block &&
        pointer.place.storage != Storage::Input) {
        store(id, builder_.parts_of(builder_.add(Kind::Varying), *pointer.type));
    }
}

void Accesses::clobber_any(const std::vector<Id> &pointers) {
    for (const Id id : pointers) {
        clobber(id);
    }
    add_access(Kind::SharedStore, {Storage::Workgroup});
    for (const Storage storage :
         {Storage::StorageBuffer, Storage::PhysicalStorageBuffer, Storage::UniformConstant}) {
        add_access(Kind::BufferStore, {storage});
    }
}

Place Accesses::place_of_image(Id image) {
    const Instruction &definition = module_.definition(image);
    if (definition.op == Op::OpLoad && pointer_of(definition.id(0)).choices.empty()) {
        return pointer_of(definition.id(0)).place;
    }
    return {Storage::UniformConstant};
}

Leaves Accesses::read_image() {
    const Instruction &read = *builder_.instruction;
    const Leaves operands = builder_.compute(Op::OpImageFetch);
    return builder_.parts_of(add_access(Kind::BufferLoad, place_of_image(read.id(0)), operands),
                             builder_.types[read.type]);
}

void Accesses::write_image() {
    const Instruction &write = *builder_.instruction;
    add_access(Kind::BufferStore, write.op == Op::OpImageWrite ? place_of_image(write.id(0))
                                                               : pointer_of(write.id(0)).place);
}

}  // namespace lanewise::auditing
