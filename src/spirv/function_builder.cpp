#include "spirv/function_builder.h"

#include <algorithm>

namespace lanewise::spirv {

using spv::Op;

FunctionBuilder::FunctionBuilder(ModuleBuilder &module)
    : module_(module), entry_block_(module.fresh_id()), block_(entry_block_) {}

Id FunctionBuilder::value(Op op, Id type, const Words &operands) {
    Id &result = values_.result_of({word(op), type}, operands);
    result = result != 0 ? result : effect(op, type, operands);
    return result;
}

Id FunctionBuilder::uncontracted_value(Op op, Type type, const Words &operands) {
    const Id type_id = module_.type(type);
    Id &result = values_.result_of({word(Op::OpDecorate), word(op), type_id}, operands);
    if (result == 0) {
        result = effect(op, type_id, operands);
        module_.decorate(result, spv::Decoration::NoContraction);
    }
    return result;
}

void FunctionBuilder::statement(Op op, const Words &operands) {
    append_instruction(code_, op, operands);
}

Id FunctionBuilder::gather(Type type, std::vector<ValueTable::Lane> lanes) {
    using Lane = ValueTable::Lane;
    for (Lane &lane : lanes) {
        lane = values_.origin_of(lane);
    }
    const Lane first = lanes[0];
    if (type.is_scalar()) {
        return first.vector_lanes == 1
                   ? first.vector
                   : value(Op::OpCompositeExtract, type, {first.vector, word(first.index)});
    }

    const auto all = [&](const auto &test) {
        return std::all_of(lanes.begin(), lanes.end(), test);
    };
    if (first.vector_lanes == type.lanes() && all([&](const Lane &lane) {
            return lane.vector == first.vector && lane.index == &lane - lanes.data();
        })) {
        return first.vector;
    }
    const auto is_other = [&](const Lane &lane) { return lane.vector != first.vector; };
    const auto other = std::find_if(lanes.begin(), lanes.end(), is_other);
    const Id second = other == lanes.end() ? first.vector : other->vector;
    Words parts;
    Id result = 0;
    if (all([&](const Lane &lane) {
            return lane.vector_lanes > 1 && (!is_other(lane) || lane.vector == second);
        })) {
        for (const Lane &lane : lanes) {
            parts.push_back(lane.index + (is_other(lane) ? first.vector_lanes : 0));
        }
        result = value(Op::OpVectorShuffle, type, join({first.vector, second}, parts));
    } else {
        for (const Lane &lane : lanes) {
            parts.push_back(gather(type.element_of(), {lane}));
        }
        result = all([&](const Lane &lane) { return module_.bits_of(lane.vector).has_value(); })
                     ? module_.constant_vector(type, parts)
                     : value(Op::OpCompositeConstruct, type, parts);
    }
    values_.set_lanes(result, std::move(lanes));
    return result;
}

Id FunctionBuilder::splat(Type type, Id scalar) {
    return gather(type, std::vector(type.lanes(), ValueTable::Lane{scalar, 1, 0}));
}

Id FunctionBuilder::bitcast(Type type, Id operand) {
    const std::optional<uint64_t> bits = module_.bits_of(operand);
    return bits && type.is_scalar() ? module_.constant(type, *bits)
                                    : value(Op::OpBitcast, type, {operand});
}

Id FunctionBuilder::local_variable(Id pointee) {
    const Id pointer = module_.pointer_type(spv::StorageClass::Function, pointee);
    const Id id = module_.fresh_id();
    append_instruction(variables_, Op::OpVariable,
                       {pointer, id, word(spv::StorageClass::Function)});
    return id;
}

void FunctionBuilder::branch(Id condition, const std::function<void()> &then,
                             const std::function<void()> &otherwise) {
    const Id then_block = module_.fresh_id();
    const Id merge = module_.fresh_id();
    const Id else_block = otherwise ? module_.fresh_id() : merge;
    statement(Op::OpSelectionMerge, {merge, word(spv::SelectionControlMask::MaskNone)});
    terminate(Op::OpBranchConditional, {condition, then_block, else_block});

    bool merge_reachable = !otherwise;
    const auto arm = [&](Id label, const std::function<void()> &body) {
        const ValueTable::Region region(values_);
        begin_block(label);
        body();
        if (reachable_) {
            merge_reachable = true;
            terminate(Op::OpBranch, {merge});
        }
    };
    arm(then_block, then);
    if (otherwise) {
        arm(else_block, otherwise);
    }

    begin_block(merge);
    if (!merge_reachable) {
        // The block has to exist. Unlike OpUnreachable, a return is harmless to any driver.
        return_from_thread();
    }
}

Id FunctionBuilder::choose(Type type, Id condition, const std::function<Id()> &then,
                           const std::function<Id()> &otherwise) {
    Words incoming;
    const auto arm = [&](const std::function<Id()> &body) {
        incoming.push_back(body());
        incoming.push_back(block_);
    };
    branch(
        condition, [&] { arm(then); }, [&] { arm(otherwise); });
    return effect(Op::OpPhi, type, incoming);
}

void FunctionBuilder::loop(Type type, Id initial, spv::LoopControlMask control,
                           const std::function<Id(Id)> &step) {
    const Id preheader = block_;
    const Id header = module_.fresh_id();
    const Id body = module_.fresh_id();
    const Id latch = module_.fresh_id();
    const ScopedValue<Id> merge(loop_merge_, module_.fresh_id());
    terminate(Op::OpBranch, {header});

    begin_block(header);
    const Id state = effect(Op::OpPhi, type, {initial, preheader, initial, latch});
    const size_t next_state_operand = code_.size() - 2;
    statement(Op::OpLoopMerge, {loop_merge_, latch, word(control)});
    terminate(Op::OpBranch, {body});

    const ValueTable::Region region(values_);
    begin_block(body);
    const Id next_state = step(state);
    if (reachable_) {
        code_[next_state_operand] = next_state;
        terminate(Op::OpBranch, {latch});
    }

    begin_block(latch);
    terminate(Op::OpBranch, {header});
    begin_block(loop_merge_);
}

void FunctionBuilder::leave_loop_unless(Id condition) {
    const Id rest = module_.fresh_id();
    terminate(Op::OpBranchConditional, {condition, rest, loop_merge_});
    begin_block(rest);
}

Words FunctionBuilder::finish() {
    if (reachable_) {
        return_from_thread();
    }
    const Id result_type = module_.interned_type(Op::OpTypeVoid, {});
    const Id function_type = module_.interned_type(Op::OpTypeFunction, {result_type});
    Words function;
    append_instruction(function, Op::OpFunction,
                       {result_type, module_.entry_point(),
                        word(spv::FunctionControlMask::MaskNone), function_type});
    append_instruction(function, Op::OpLabel, {entry_block_});
    function = join(join(std::move(function), variables_), code_);
    append_instruction(function, Op::OpFunctionEnd, {});
    return function;
}

Id FunctionBuilder::effect(Op op, Id type, const Words &operands) {
    const Id id = module_.fresh_id();
    code_.insert(code_.end(),
                 {word(operands.size() + 3) << spv::WordCountShift | word(op), type, id});
    code_.insert(code_.end(), operands.begin(), operands.end());
    return id;
}

void FunctionBuilder::begin_block(Id label) {
    statement(Op::OpLabel, {label});
    block_ = label;
    reachable_ = true;
}

void FunctionBuilder::terminate(Op op, const Words &operands) {
    statement(op, operands);
    reachable_ = false;
}

}  // namespace lanewise::spirv
