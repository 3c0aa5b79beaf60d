#pragma once

#include "spirv/module_builder.h"

#include <functional>

namespace lanewise::spirv {

/// Builds a module's entry point. It owns the labels, merge blocks and phis, so its callers can
/// only write structured control flow.
class FunctionBuilder {
public:
    explicit FunctionBuilder(ModuleBuilder &module);

    ModuleBuilder &module() { return module_; }

    /// Appends an instruction that has a result.
    Id value(spv::Op op, Id type, const Words &operands);
    Id value(spv::Op op, Type type, const Words &operands) {
        return value(op, module_.type(type), operands);
    }

    /// Appends an instruction that has none.
    void statement(spv::Op op, const Words &operands);

    /// A vector of the lanes of `parts`; a constant if they all are.
    Id construct(Type type, const Words &parts);

    Id local_variable(Id pointee);

    /// `otherwise` may be empty.
    void branch(Id condition, const std::function<void()> &then,
                const std::function<void()> &otherwise);

    /// Runs one of the two and gives its value.
    Id choose(Type type, Id condition, const std::function<Id()> &then,
              const std::function<Id()> &otherwise);

    /// Repeats `state = step(state)` until `step` leaves through `leave_loop_unless`. Where the
    /// end of `step` is unreachable its result is ignored.
    void loop(Type type, Id initial, const std::function<Id(Id state)> &step);

    /// Call it from `step` itself, outside any branch.
    void leave_loop_unless(Id condition);

    void return_from_thread() { terminate(spv::Op::OpReturn, {}); }

    /// False once every path has returned. Nothing may be appended until the construct ends.
    bool reachable() const { return reachable_; }

    Words finish();

private:
    void begin_block(Id label);
    void terminate(spv::Op op, const Words &operands);

    ModuleBuilder &module_;
    Id entry_block_;
    Id block_;
    Id loop_merge_ = 0;
    bool reachable_ = true;
    Words variables_;
    Words code_;
};

}  // namespace lanewise::spirv
