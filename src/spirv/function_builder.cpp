#include "spirv/function_builder.h"

#include <algorithm>

namespace lanewise::spirv {

using spv::Op;

FunctionBuilder::FunctionBuilder(ModuleBuilder &module)
    : module_(module), entry_block_(module.fresh_id()), block_(entry_block_) {}

Id FunctionBuilder::value(Op op, Id type, const Words &operands) {
    const Id id = module_.fresh_id();
    statement(op, join({type, id}, operands));
    return id;
}

void FunctionBuilder::statement(Op op, const Words &operands) {
    append_instruction(code_, op, operands);
}

Id FunctionBuilder::construct(Type type, const Words &parts) {
    const bool constant = std::all_of(parts.begin(), parts.end(),
                                      [&](Id part) { return module_.is_scalar_constant(part); });
    return constant ? module_.constant_vector(type, parts)
                    : value(Op::OpCompositeConstruct, type, parts);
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
    return value(Op::OpPhi, type, incoming);
}

void FunctionBuilder::loop(Type type, Id initial, const std::function<Id(Id)> &step) {
    const Id preheader = block_;
    const Id header = module_.fresh_id();
    const Id body = module_.fresh_id();
    const Id latch = module_.fresh_id();
    const ScopedValue<Id> merge(loop_merge_, module_.fresh_id());
    terminate(Op::OpBranch, {header});

    begin_block(header);
    const Id state = value(Op::OpPhi, type, {initial, preheader, initial, latch});
    const size_t next_state_operand = code_.size() - 2;
    statement(Op::OpLoopMerge, {loop_merge_, latch, word(spv::LoopControlMask::MaskNone)});
    terminate(Op::OpBranch, {body});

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
