#include "audit/side_effects.h"

#include <algorithm>

namespace lanewise::auditing {
namespace {

/// Older headers lack it.
constexpr Op untyped_pointer{4417};

bool only_reads(Op op) {
    return op == Op::OpLoad || op == Op::OpArrayLength || op == Op::OpSelect ||
           op == Op::OpBitcast || op == Op::OpConvertPtrToU || is_access_chain(op) ||
           op == Op::OpCooperativeMatrixLoadNV || op == Op::OpCooperativeMatrixLoadKHR ||
           is_between(op, Op::OpVectorExtractDynamic, Op::OpCopyObject) ||
           is_between(op, Op::OpPtrEqual, Op::OpPtrDiff);
}

}  // namespace

bool SideEffects::has_type(Id id, Op type) const {
    const Instruction &definition = module_.definition(id);
    return definition.type != 0 && definition.op != Op::OpFunction &&
           builder_.types[definition.type].is(type);
}

bool SideEffects::uses_opaque_pointer(const Instruction &i) const {
    const bool accesses = is_between(i.op, Op::OpLoad, Op::OpCopyMemorySized) ||
                          is_between(i.op, Op::OpAtomicLoad, Op::OpAtomicXor) ||
                          is_access_chain(i.op);
    return accesses && std::any_of(i.ids.begin(), i.ids.end(), [&](Id id) {
               return opaque_pointers_.count(id) != 0 ||
                      (id == i.ids[0] && !has_type(id, Op::OpTypePointer));
           });
}

Leaves SideEffects::lower() {
    const Instruction &i = *builder_.instruction;
    for (const Id id : i.ids) {
        // A word of an unknown instruction that is out of scope has to be a literal.
        if (const Function *callee = lowered_(id)) {
            call_back(*callee);
        } else if (!only_reads(i.op) && (!i.is_unknown || is_in_scope_(id))) {
            write_through(id);
        }
    }
    if (i.type == 0) {
        return {};
    }
    const bool is_opaque = uses_opaque_pointer(i);
    if ((i.is_unknown || is_opaque) &&
        (has_type(i.result, Op::OpTypePointer) || has_type(i.result, untyped_pointer))) {
        note_opaque_pointer(i);
    }
    return is_opaque ? builder_.parts_of(builder_.add(Kind::Varying), builder_.types[i.type])
                     : builder_.compute(i.op);
}

void SideEffects::write_through(Id id) {
    if (const auto opaque = opaque_pointers_.find(id); opaque != opaque_pointers_.end()) {
        accesses_.clobber_any(opaque->second);
    } else if (has_type(id, Op::OpTypePointer)) {
        accesses_.clobber(id);
    } else if (has_type(id, untyped_pointer) ||
               (builder_.instruction->is_unknown && has_type(id, Op::OpTypeImage))) {
        accesses_.clobber_any({});
    }
}

void SideEffects::call_back(const Function &callee) {
    const size_t inputs = std::count_if(callee.nodes.begin(), callee.nodes.end(),
                                        [](const Node &node) { return node.kind == Kind::Input; });
    builder_.budget.spend(callee.nodes.size() / 4);
    builder_.call(callee, Leaves(inputs, builder_.add(Kind::Varying)));
    for (const Reference &reference : callee.references) {
        const std::vector<bool> &written = reference.is_written;
        if (reference.parameter == none && std::count(written.begin(), written.end(), true) != 0) {
            accesses_.clobber(reference.variable);
        }
    }
}

void SideEffects::note_opaque_pointer(const Instruction &i) {
    std::vector<Id> origins;
    for (const Id id : i.ids) {
        if (const auto found = opaque_pointers_.find(id); found != opaque_pointers_.end()) {
            origins.insert(origins.end(), found->second.begin(), found->second.end());
        } else if (is_in_scope_(id) && has_type(id, Op::OpTypePointer)) {
            origins.push_back(id);
        }
        builder_.budget.spend(origins.size());
    }
    opaque_pointers_[i.result] = std::move(origins);
}

}  // namespace lanewise::auditing
