#include "repair/call_graph.h"

namespace lanewise::repairing {

CallGraph::CallGraph(const Module &module) : module_(module) {
    std::set<Id> pending;
    for (const Instruction &i : module.instructions()) {
        if (i.function == 0) {
            continue;
        }
        pending.insert(i.function);
        Effects &effects = functions_[i.function];
        if (i.op == Op::OpControlBarrier) {
            effects.has_barrier |= is_workgroup_scope(i.id(0));
        } else if (i.op == Op::OpFunctionCall) {
            functions_[i.id(0)].callers.insert(i.function);
        }
        if (i.op == Op::OpLoad || auditing::is_access_chain(i.op) || i.is_non_semantic) {
            continue;
        }
        for (const Id id : i.ids) {
            const Instruction &root = module.root_of(id);
            if (root.op == Op::OpVariable &&
                spv::StorageClass(root.word(3)) == spv::StorageClass::Private) {
                effects.writes.insert(root.result);
            }
        }
    }

    auditing::Budget budget(module.words().size());
    while (!pending.empty()) {
        const Effects &callee = functions_.at(pending.extract(pending.begin()).value());
        for (const Id id : callee.callers) {
            Effects &caller = functions_.at(id);
            const std::pair before(caller.has_barrier, caller.writes.size());
            budget.spend(1 + callee.writes.size());
            caller.has_barrier |= callee.has_barrier;
            caller.writes.insert(callee.writes.begin(), callee.writes.end());
            if (before != std::pair(caller.has_barrier, caller.writes.size())) {
                pending.insert(id);
            }
        }
    }
}

bool CallGraph::is_workgroup_scope(Id scope) const {
    const Instruction &constant = module_.definition(scope);
    return constant.op != Op::OpConstant || spv::Scope(constant.word(3)) <= spv::Scope::Workgroup;
}

bool CallGraph::waits_at_barrier(const Statement &statement) const {
    return statement.op == Op::OpFunctionCall
               ? functions_.at(statement.operands[0]).has_barrier
               : statement.op == Op::OpControlBarrier && is_workgroup_scope(statement.operands[0]);
}

}  // namespace lanewise::repairing
