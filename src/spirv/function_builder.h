#pragma once

#include "spirv/module_builder.h"
#include "spirv/value_table.h"

#include <functional>

namespace lanewise::spirv {

/// Builds a module's entry point. It owns the labels, merge blocks and phis, so its callers can
/// only write structured control flow.
class FunctionBuilder {
public:
    explicit FunctionBuilder(ModuleBuilder &module);

    ModuleBuilder &module() { return module_; }

    /// The result of a pure instruction. It is appended unless an equal one dominates this point.
    Id value(spv::Op op, Id type, const Words &operands);
    Id value(spv::Op op, Type type, const Words &operands) {
        return value(op, module_.type(type), operands);
    }

    /// The same for float arithmetic that a driver may not fuse or regroup.
    Id uncontracted_value(spv::Op op, Type type, const Words &operands);

    /// Appends an instruction whose result depends on more than its operands.
    Id effect(spv::Op op, Id type, const Words &operands);
    Id effect(spv::Op op, Type type, const Words &operands) {
        return effect(op, module_.type(type), operands);
    }

    /// Appends an instruction that has no result.
    void statement(spv::Op op, const Words &operands);

    /// A value of `type` with these lanes, from the fewest instructions.
    Id gather(Type type, std::vector<ValueTable::Lane> lanes);

    Id splat(Type type, Id scalar);
    Id bitcast(Type type, Id operand);

    Id local_variable(Id pointee);

    /// `otherwise` may be empty.
    void branch(Id condition, const std::function<void()> &then,
                const std::function<void()> &otherwise);

    /// Runs one of the two and gives its value.
    Id choose(Type type, Id condition, const std::function<Id()> &then,
              const std::function<Id()> &otherwise);

    /// Repeats `state = step(state)` until `step` leaves through `leave_loop_unless`. Where the
    /// end of `step` is unreachable its result is ignored.
    void loop(Type type, Id initial, spv::LoopControlMask control,
              const std::function<Id(Id state)> &step);

    /// Call it from `step` itself, outside any branch.
    void leave_loop_unless(Id condition);

    void return_from_thread() { terminate(spv::Op::OpReturn, {}); }

    /// False once every path has returned. Nothing may be appended until the construct ends.
    bool reachable() const { return reachable_; }

    /// The label of the block that is being filled.
    Id block() const { return block_; }

    Words finish();

private:
    void begin_block(Id label);
    void terminate(spv::Op op, const Words &operands);

    ModuleBuilder &module_;
    ValueTable values_;
    Id entry_block_;
    Id block_;
    Id loop_merge_ = 0;
    bool reachable_ = true;
    Words variables_;
    Words code_;
};

}  // namespace lanewise::spirv
