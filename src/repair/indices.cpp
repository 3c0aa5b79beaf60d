#include "repair/indices.h"

#include "audit/lattice.h"

#include <algorithm>

namespace lanewise::repairing {

IndexRepairs::IndexRepairs(Editor &editor)
    : editor_(editor), module_(editor.module()), types_(module_) {
    for (const Instruction &i : module_.instructions()) {
        for (const Id id : i.ids) {
            if (i.function != 0) {
                users_[id].push_back(&i);
            }
        }
    }
}

/// The last statement takes the result of `i`.
void IndexRepairs::replace(const Instruction &i, Statements statements) {
    for (Statement &statement : statements) {
        statement.origin = &i;
    }
    statements.back().result = i.result;
    editor_.replace(i, std::move(statements));
}

void IndexRepairs::choose_among_components(const Instruction &site) {
    if (editor_.is_replaced(site)) {
        return;
    }
    if (site.op == Op::OpVectorExtractDynamic) {
        Statements statements;
        Builder builder(editor_, statements);
        pick(builder, {site.id(0), module_.type_of(site.id(0))}, site.id(1));
        return replace(site, std::move(statements));
    }
    const bool is_access = site.op == Op::OpLoad || site.op == Op::OpStore;
    const Instruction &chain = is_access ? module_.definition(site.id(0)) : site;
    const std::vector<const Instruction *> &users = users_[chain.result];
    const auto goes_through_it = [&](const Instruction *user) {
        return (user->op == Op::OpLoad || user->op == Op::OpStore) && user->id(0) == chain.result;
    };
    if ((chain.op != Op::OpAccessChain && chain.op != Op::OpInBoundsAccessChain) ||
        chain.ids.size() < 2 || !std::all_of(users.begin(), users.end(), goes_through_it) ||
        !types_[vector_type_in(chain)].is(Op::OpTypeVector)) {
        throw Unrepairable("The pointer to the component is not only loaded from and stored to. "
                           "Copy the component to a variable, and use that.");
    }
    replace_uses_of_component(chain);
}

Id IndexRepairs::vector_type_in(const Instruction &chain) const {
    const auditing::Type *type = &types_[types_.of(chain.id(0)).definition->id(0)];
    for (size_t k = 1; k + 1 < chain.ids.size(); k++) {
        const Instruction &index = module_.definition(chain.id(k));
        type = &part_of(*type, index.op == Op::OpConstant ? index.word(3) : 0, chain);
    }
    return type->definition->result;
}

void IndexRepairs::replace_uses_of_component(const Instruction &chain) {
    const Id type = vector_type_in(chain);
    const Id index = chain.ids.back();
    Id pointer = chain.id(0);
    editor_.replace(chain, {});
    if (chain.ids.size() > 2) {
        const auto storage = spv::StorageClass(module_.definition(chain.type).word(2));
        pointer = chain.result;
        replace(chain, {{chain.op,
                         editor_.pointer_type(storage, type),
                         0,
                         {chain.ids.begin(), chain.ids.end() - 1}}});
    }
    for (const Instruction *user : users_[chain.result]) {
        Statements statements;
        Builder builder(editor_, statements);
        const Vector vector{builder.value(Op::OpLoad, type, {pointer}), type};
        if (user->op == Op::OpLoad) {
            pick(builder, vector, index);
        } else {
            builder.effect(Op::OpStore, {pointer, insert(builder, vector, index, user->id(1))});
        }
        replace(*user, std::move(statements));
    }
}

Id IndexRepairs::is_index(Builder &builder, Id index, uint32_t component) {
    return builder.value(Op::OpIEqual, editor_.bool_type(),
                         {index, editor_.integer(module_.type_of(index), component)});
}

/// A module may be able to load a narrow type, and to do nothing else with it but convert it.
bool IndexRepairs::can_compute_with(const Instruction &scalar_type) const {
    if (scalar_type.op == Op::OpTypeBool || scalar_type.is_new || scalar_type.word(2) >= 32) {
        return true;
    }
    return module_.has_capability(scalar_type.op == Op::OpTypeFloat ? spv::Capability::Float16
                                  : scalar_type.word(2) == 16       ? spv::Capability::Int16
                                                                    : spv::Capability::Int8);
}

void IndexRepairs::pick(Builder &builder, Vector vector, Id index) {
    const Instruction &type = module_.definition(vector.type);
    type.require(type.op == Op::OpTypeVector, "is indexed as a vector");
    const Instruction &scalar = module_.definition(type.id(0));
    const bool is_float = scalar.op == Op::OpTypeFloat;
    const Op convert = is_float ? Op::OpFConvert : Op::OpSConvert;
    Id element = scalar.result;
    if (!can_compute_with(scalar)) {
        element = is_float ? editor_.declare(scalar.op, 0, {32}) : editor_.uint_type();
        vector.type = editor_.declare(Op::OpTypeVector, 0, {element, type.word(3)});
        vector.value = builder.value(convert, vector.type, {vector.value});
    }
    Id chosen = builder.value(Op::OpCompositeExtract, element, {vector.value}, {0});
    for (uint32_t k = 1; k < type.word(3); k++) {
        const Id component = builder.value(Op::OpCompositeExtract, element, {vector.value}, {k});
        chosen =
            builder.value(Op::OpSelect, element, {is_index(builder, index, k), component, chosen});
    }
    if (element != scalar.result) {
        builder.value(convert, scalar.result, {chosen});
    }
}

Id IndexRepairs::insert(Builder &builder, Vector vector, Id index, Id value) {
    const Instruction &type = module_.definition(vector.type);
    std::vector<Id> components;
    for (uint32_t k = 0; k < type.word(3); k++) {
        const Id old = builder.value(Op::OpCompositeExtract, type.id(0), {vector.value}, {k});
        components.push_back(
            builder.value(Op::OpSelect, type.id(0), {is_index(builder, index, k), value, old}));
    }
    return builder.value(Op::OpCompositeConstruct, vector.type, components);
}

void IndexRepairs::subtract_product(const Instruction &product, uint32_t position) {
    if (editor_.is_replaced(product)) {
        return;
    }
    const Id factor = product.id(1 - position);
    const Instruction &constant = module_.definition(product.id(position));
    const auditing::Type &type = types_[constant.type];
    if (constant.op == Op::OpConstant) {
        const uint64_t high = constant.size > 4 ? uint64_t{constant.word(4)} << 32 : 0;
        const uint64_t magnitude = -(high | constant.word(3)) & auditing::low_bits(type.bits);
        if (magnitude >> (type.bits - 1) != 0) {
            throw Unrepairable("The constant is the lowest integer, which has no positive twin.");
        }
        return subtract_literal_multiple(product, factor, magnitude);
    }

    // It is a vector, a specialization constant or an argument, and so may be positive too.
    // b * k is b * max(k, 0) - b * (max(k, 0) - k).
    Statements statements;
    Builder builder(editor_, statements);
    const Id zero = editor_.declare(Op::OpConstantNull, constant.type, {});
    const Id booleans =
        type.is(Op::OpTypeVector)
            ? editor_.declare(Op::OpTypeVector, 0, {editor_.bool_type(), type.count})
            : editor_.bool_type();
    const Id is_negative = builder.value(Op::OpSLessThan, booleans, {constant.result, zero});
    const Id added =
        builder.value(Op::OpSelect, constant.type, {is_negative, zero, constant.result});
    const Id subtracted = builder.value(Op::OpISub, constant.type, {added, constant.result});
    builder.value(Op::OpISub, product.type,
                  {builder.value(Op::OpIMul, product.type, {factor, added}),
                   builder.value(Op::OpIMul, product.type, {factor, subtracted})});
    replace(product, std::move(statements));
}

void IndexRepairs::subtract_literal_multiple(const Instruction &product, Id factor,
                                             uint64_t magnitude) {
    Statements statements;
    Builder builder(editor_, statements);
    const Id multiple =
        builder.value(Op::OpIMul, product.type, {factor, editor_.integer(product.type, magnitude)});
    statements.back().origin = &product;
    bool has_other_users = false;
    for (const Instruction *user : users_[product.result]) {
        const bool is_sum = user->op == Op::OpIAdd && user->id(0) != user->id(1);
        if (is_sum && !editor_.is_replaced(*user)) {
            const Id rest = user->id(user->id(0) == product.result ? 1 : 0);
            replace(*user, {{Op::OpISub, user->type, 0, {rest, multiple}}});
        } else {
            has_other_users = true;
        }
    }
    if (!has_other_users) {
        return editor_.replace(product, std::move(statements));
    }
    builder.value(Op::OpISub, product.type, {editor_.integer(product.type, 0), multiple});
    replace(product, std::move(statements));
}

}  // namespace lanewise::repairing
