#include "repair/steering.h"

#include "repair/parking.h"
#include "repair/read_tree.h"
#include "repair/scopes.h"

#include <algorithm>

namespace lanewise::repairing {
namespace {

using auditing::is_between;
using Variables = std::set<Id>;

bool is_division(Op op) {
    return op == Op::OpUDiv || op == Op::OpSDiv || is_between(op, Op::OpUMod, Op::OpSMod);
}

/// Whether the result depends on the operands alone.
bool is_arithmetic(const Module &module, const Statement &statement) {
    const Op op = statement.op;
    return op == Op::OpUndef || op == Op::OpCopyLogical || op == Op::OpExpectKHR ||
           auditing::is_access_chain(op) ||
           is_between(op, Op::OpVectorExtractDynamic, Op::OpTranspose) ||
           is_between(op, Op::OpConvertFToU, Op::OpBitCount) ||
           is_between(op, Op::OpSDot, Op::OpSUDotAccSat) ||
           (op == Op::OpExtInst &&
            module.definition(statement.operands[0]).text(2) == "GLSL.std.450");
}

/// The slice of one function, and how it meets those of its callers.
struct FunctionSlice {
    std::unordered_map<Id, const Statement *> definitions;

    /// Private variables, parameters that are pointers, and the function's result.
    Variables live_at_entry;
    Variables live_at_exit;
    Variables written;

    /// The variables that are live at the start of each loop.
    std::map<Label, Variables> live_at_header;

    /// If not, the slice computes with literals alone, and so each of its loops is sure to end.
    bool has_inputs = false;
    bool is_risky = false;
};

class Slicer {
public:
    Slicer(Editor &editor, Trees &trees, const CallGraph &calls)
        : editor_(editor), module_(editor.module()), trees_(trees), calls_(calls),
          budget_(module_.words().size()) {}

    std::set<Id> run() {
        do {
            changed_ = false;
            for (auto &[id, tree] : trees_) {
                slice_ = &slice_of(id);
                Variables live = slice_->live_at_exit;
                visit_construct(tree.body, live, 0);
                set(slice_->has_inputs, !live.empty());
                set(slice_->is_risky, tree.body.is_risky);
                add(slice_->live_at_entry, live);
            }
        } while (changed_);
        return std::move(uniform_results_);
    }

private:
    void set(bool &flag, bool value = true) { changed_ |= value && !std::exchange(flag, true); }

    void add(Variables &to, const Variables &more) {
        const size_t size = to.size();
        to.insert(more.begin(), more.end());
        changed_ |= to.size() != size;
    }

    void need(Id id) {
        changed_ |= needed_.insert(id).second;
        const Statement *global = editor_.global(id);
        // A value from before the first parking exit is an input, as a specialization constant is.
        set(slice_->has_inputs,
            global != nullptr ? is_between(global->op, Op::OpSpecConstantTrue, Op::OpSpecConstantOp)
                              : before_parking_.count(id) != 0);
    }

    FunctionSlice &slice_of(Id function) {
        const bool is_new = slices_.count(function) == 0;
        FunctionSlice &slice = slices_[function];
        if (is_new) {
            FunctionTree &tree = trees_.at(function);
            for (const Statement &variable : tree.variables) {
                slice.definitions[variable.result] = &variable;
            }
            for (const Instruction *parameter : tree.parameters) {
                before_parking_.insert(parameter->result);
            }
            for_each_item(tree.body, [&](Item &item) {
                slice.definitions[item.statement.result] = &item.statement;
                if (item.parked_before.empty()) {
                    before_parking_.insert(item.statement.result);
                }
            });
        }
        return slice;
    }

    const Statement *definition_of(Id id) const {
        const auto found = slice_->definitions.find(id);
        return found == slice_->definitions.end() ? editor_.global(id) : found->second;
    }

    Id type_of(Id id) const {
        const Statement *definition = definition_of(id);
        const Instruction *parameter = module_.find(id);
        return definition ? definition->type : parameter ? parameter->type : 0;
    }

    std::optional<spv::StorageClass> storage_of(Id id) const {
        const Statement *type = editor_.global(type_of(id));
        return type != nullptr && type->op == Op::OpTypePointer
                   ? std::optional(spv::StorageClass(type->operands[0]))
                   : std::nullopt;
    }

    /// The variable or parameter that `id` points into, if that is the invocation's own. Else zero.
    Id variable_of(Id id) const {
        if (storage_of(id) != spv::StorageClass::Function &&
            storage_of(id) != spv::StorageClass::Private) {
            return 0;
        }
        for (const Statement *step = definition_of(id); step && step->op != Op::OpVariable;) {
            if (!auditing::is_access_chain(step->op) && step->op != Op::OpCopyObject) {
                throw Unrepairable("The function chooses between pointers to its variables.");
            }
            id = step->operands[0];
            step = definition_of(id);
        }
        return id;
    }

    /// `live` has the variables whose values steer, after the sequence and then before it.
    ///
    /// An exit steers if it skips a shared item. `shared_depth` is the number of open constructs
    /// that have one further on, so an exit to any of the first that many is shared too.
    void visit(Sequence &sequence, Variables &live, size_t shared_depth) {
        for (auto item = sequence.rbegin(); item != sequence.rend(); ++item) {
            budget_.spend(1 + live.size() / 8);
            if (item->kind == Item::Kind::Plain) {
                visit_statement(*item, live);
            } else if (item->kind == Item::Kind::Exit) {
                const auto target = std::find_if(open_.begin(), open_.end(), [&](const auto &open) {
                    return open.first == item->label;
                });
                live = target->second;
                set(item->is_shared, !item->parks && size_t(target - open_.begin()) < shared_depth);
            } else if (item->kind == Item::Kind::Unreachable) {
                live.clear();
            } else {
                visit_construct(*item, live, shared_depth);
            }
            // Up to here every invocation runs everything.
            if (item->parked_before.empty()) {
                set(slice_->has_inputs, !live.empty());
                live.clear();
            }
            shared_depth = item->is_shared ? open_.size() : shared_depth;
        }
    }

    void visit_construct(Item &item, Variables &live, size_t shared_depth) {
        const size_t depth = open_.size();
        if (item.label != 0) {
            open_.emplace_back(item.label, live);
        }
        if (item.kind == Item::Kind::Loop) {
            visit_loop(item, live, shared_depth);
        } else {
            const Variables after = std::exchange(live, {});
            for (Sequence &arm : item.arms) {
                Variables in_arm = after;
                visit(arm, in_arm, shared_depth);
                live.merge(in_arm);
            }
        }
        open_.resize(depth);

        for (const Sequence &arm : item.arms) {
            for (const Item &inner : arm) {
                set(item.is_shared, inner.is_shared);
                set(item.is_risky, inner.is_risky);
            }
        }
        if (item.is_shared && !item.parked_before.empty()) {
            set(item.is_risky, item.repeats && slice_->has_inputs);
            for (const Id condition : item.statement.ids()) {
                need(condition);
            }
        }
    }

    void visit_loop(Item &loop, Variables &live, size_t shared_depth) {
        if (loop.repeats) {
            shared_depth = loop.is_shared ? open_.size() : shared_depth;
            live = slice_->live_at_header[loop.label];
            visit(loop.arms[1], live, shared_depth);
        }
        open_.emplace_back(loop.next_turn, live);
        visit(loop.arms[0], live, shared_depth);
        add(slice_->live_at_header[loop.label], live);
    }

    void visit_statement(Item &item, Variables &live) {
        const Statement &statement = item.statement;
        set(item.is_shared, calls_.waits_at_barrier(statement));
        if (item.parked_before.empty() || (statement.origin && statement.origin->is_non_semantic)) {
            return;
        }
        Variables touched;
        for (const Id id : statement.ids()) {
            touched.insert(variable_of(id));
        }
        touched.erase(0);
        const bool is_address =
            auditing::is_access_chain(statement.op) || statement.op == Op::OpCopyObject;
        Variables written = statement.op == Op::OpLoad || is_address ? Variables{} : touched;
        if (statement.op == Op::OpFunctionCall) {
            written.merge(Variables(calls_.private_writes(statement.operands[0])));
        }
        set(item.is_shared, needed_.count(statement.result) != 0 ||
                                std::any_of(written.begin(), written.end(), [&](Id variable) {
                                    return live.count(variable) != 0;
                                }));
        if (!item.is_shared) {
            return;
        }
        if (statement.op == Op::OpFunctionCall) {
            return visit_call(item, live);
        }
        for (const Id id : statement.ids()) {
            need(id);
        }
        note_writes(item, written);
        if (statement.op == Op::OpStore) {
            live.erase(statement.operands[0]);  // unless it is only a part of the variable
        } else if (!is_address) {
            live.merge(touched);
        }
        assess(item);
    }

    void note_writes(Item &item, const Variables &variables) {
        item.writes.insert(variables.begin(), variables.end());
        add(slice_->written, variables);
    }

    bool is_literal(Id id) const {
        const Statement *global = editor_.global(id);
        return global != nullptr &&
               (global->op == Op::OpConstant || global->op == Op::OpConstantComposite);
    }

    void assess(Item &item) {
        const Statement &statement = item.statement;
        const Op op = statement.op;
        const std::vector<Id> ids = statement.ids();
        if (op == Op::OpStore || op == Op::OpControlBarrier ||
            (op == Op::OpLoad && variable_of(ids[0]) != 0)) {
            return;
        }
        if (is_arithmetic(module_, statement)) {
            const bool may_fault = is_division(op) || auditing::is_access_chain(op);
            return set(item.is_risky,
                       may_fault && !std::all_of(ids.begin() + 1, ids.end(),
                                                 [&](Id id) { return is_literal(id); }));
        }
        if (statement.result == 0) {
            throw Unrepairable(
                fmt::format("What steers the barrier comes from an {}.", auditing::name_of(op)));
        }
        set(slice_->has_inputs);
        if (op == Op::OpLoad && storage_of(ids[0]) == spv::StorageClass::Input) {
            return;
        }
        uniform_results_.insert(statement.result);
        set(item.is_risky,
            op != Op::OpLoad || !module_.is_constant_memory(statement.origin->id(0)));
    }

    FunctionTree &enter_parked(Id function) {
        auto [entry, is_new] = trees_.try_emplace(function);
        FunctionTree &tree = entry->second;
        if (is_new) {
            tree = read_tree(editor_, function);
            keep_values_in_scope(editor_, tree);
        }
        if (!tree.is_entered_parked) {
            set(tree.is_entered_parked);
            mark_parked_code(tree);
        }
        return tree;
    }

    void visit_call(Item &item, Variables &live) {
        const Statement &call = item.statement;
        const FunctionTree &tree = enter_parked(call.operands[0]);
        FunctionSlice &callee = slice_of(call.operands[0]);
        set(item.is_risky, callee.is_risky);
        if (needed_.count(call.result) != 0) {
            add(callee.live_at_exit, {tree.result_variable});
            set(slice_->has_inputs);
        }

        // The callee's names for the variables that it shares with this function.
        std::vector<std::pair<Id, Id>> shared;
        for (size_t k = 0; k < tree.parameters.size(); k++) {
            const Id parameter = tree.parameters[k]->result;
            const Id argument = call.operands[1 + k];
            if (needed_.count(parameter) != 0 || !can_be_stored(editor_, type_of(argument))) {
                need(argument);
            }
            if (const Id variable = variable_of(argument)) {
                shared.emplace_back(parameter, variable);
            }
        }
        for (const Variables *variables : {&live, &callee.live_at_entry, &callee.written}) {
            for (const Id variable : *variables) {
                if (editor_.global(variable) != nullptr) {
                    shared.emplace_back(variable, variable);
                }
            }
        }
        for (const auto &[inside, outside] : shared) {
            if (live.count(outside) != 0) {
                add(callee.live_at_exit, {inside});
                set(slice_->has_inputs);
            }
        }
        for (const auto &[inside, outside] : shared) {
            if (callee.live_at_entry.count(inside) != 0) {
                live.insert(outside);
            }
            if (callee.written.count(inside) != 0) {
                note_writes(item, {outside});
            }
        }
    }

    Editor &editor_;
    const Module &module_;
    Trees &trees_;
    const CallGraph &calls_;
    auditing::Budget budget_;

    std::map<Id, FunctionSlice> slices_;
    FunctionSlice *slice_ = nullptr;

    /// The constructs around the current item, each with the variables that are live at its end.
    std::vector<std::pair<Label, Variables>> open_;

    std::unordered_set<Id> needed_;
    std::unordered_set<Id> before_parking_;
    std::set<Id> uniform_results_;
    bool changed_ = false;
};

}  // namespace

std::set<Id> find_steering(Editor &editor, Trees &trees, const CallGraph &calls) {
    return Slicer(editor, trees, calls).run();
}

}  // namespace lanewise::repairing
