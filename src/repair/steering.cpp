#include "repair/steering.h"

#include "repair/parking.h"
#include "repair/read_tree.h"
#include "repair/scopes.h"
#include "repair/values.h"

#include <algorithm>

namespace lanewise::repairing {
namespace {

using auditing::is_between;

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
    FunctionSlice(const Editor &editor, FunctionTree &tree) : values(editor, tree) {}

    Values values;

    /// Of private variables, parameters that are pointers, and the function's result.
    Parts live_at_entry;
    Parts live_at_exit;
    Parts written;

    /// What is live at the start of each loop.
    std::map<Label, Parts> live_at_header;

    /// If not, the slice computes with literals alone, and so each of its loops is sure to end.
    bool has_inputs = false;
    bool is_risky = false;
};

class Slicer {
public:
    Slicer(Editor &editor, Trees &trees, const CallGraph &calls)
        : editor_(editor), module_(editor.module()), trees_(trees), calls_(calls),
          budget_(module_.words().size()) {}

    SteeringPremises run() {
        do {
            changed_ = false;
            for (auto &[id, tree] : trees_) {
                slice_ = &slice_of(id);
                Parts live = slice_->live_at_exit;
                visit_construct(tree.body, live, 0);
                set(slice_->has_inputs, !live.empty());
                set(slice_->is_risky, tree.body.is_risky);
                changed_ |= add_parts(slice_->live_at_entry, live);
            }
        } while (changed_);
        return std::move(premises_);
    }

private:
    void set(bool &flag, bool value = true) { changed_ |= value && !std::exchange(flag, true); }

    void need(Id id, Components components = all_components) {
        changed_ |= add_parts(needed_, id, components);
        const Statement *global = editor_.global(id);
        // A value from before the first parking exit is an input, as a specialization constant is.
        set(slice_->has_inputs,
            global != nullptr ? is_between(global->op, Op::OpSpecConstantTrue, Op::OpSpecConstantOp)
                              : before_parking_.count(id) != 0);
    }

    FunctionSlice &slice_of(Id function) {
        FunctionTree &tree = trees_.at(function);
        if (slices_.count(function) == 0) {
            for (const Instruction *parameter : tree.parameters) {
                before_parking_.insert(parameter->result);
            }
            for_each_item(tree.body, [&](Item &item) {
                if (item.parked_before.empty()) {
                    before_parking_.insert(item.statement.result);
                }
            });
        }
        return slices_.try_emplace(function, editor_, tree).first->second;
    }

    /// `live` has the parts of variables that steer, after the sequence and then before it.
    ///
    /// An exit steers if it skips a shared item. `shared_depth` is the number of open constructs
    /// that have one further on, so an exit to any of the first that many is shared too.
    void visit(Sequence &sequence, Parts &live, size_t shared_depth) {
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

    void visit_construct(Item &item, Parts &live, size_t shared_depth) {
        const size_t depth = open_.size();
        if (item.label != 0) {
            open_.emplace_back(item.label, live);
        }
        if (item.kind == Item::Kind::Loop) {
            visit_loop(item, live, shared_depth);
        } else {
            const Parts after = std::exchange(live, {});
            for (Sequence &arm : item.arms) {
                Parts in_arm = after;
                visit(arm, in_arm, shared_depth);
                add_parts(live, in_arm);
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
            if (item.kind == Item::Kind::If || item.kind == Item::Kind::Switch) {
                need(item.condition());
                premises_.uniform_branches.insert(item.statement.origin->offset);
            }
        }
    }

    void visit_loop(Item &loop, Parts &live, size_t shared_depth) {
        if (loop.repeats) {
            shared_depth = loop.is_shared ? open_.size() : shared_depth;
            live = slice_->live_at_header[loop.label];
            visit(loop.arms[1], live, shared_depth);
        }
        open_.emplace_back(loop.next_turn, live);
        visit(loop.arms[0], live, shared_depth);
        changed_ |= add_parts(slice_->live_at_header[loop.label], live);
    }

    void visit_statement(Item &item, Parts &live) {
        const Statement &statement = item.statement;
        set(item.is_shared, calls_.waits_at_barrier(statement));
        if (item.parked_before.empty() || (statement.origin && statement.origin->is_non_semantic)) {
            return;
        }
        const Parts written = written_by(statement);
        const Components result = components_in(needed_, statement.result);
        set(item.is_shared,
            result != 0 || std::any_of(written.begin(), written.end(), [&](const auto &part) {
                return (components_in(live, part.first) & part.second) != 0;
            }));
        if (!item.is_shared) {
            return;
        }
        if (statement.op == Op::OpFunctionCall) {
            return visit_call(item, live);
        }
        for (const auto &[variable, components] : written) {
            note_write(item, variable);
        }
        if (statement.op == Op::OpStore) {
            return visit_store(statement, live);
        }
        const auto size_of = [&](Id id) { return slice_->values.vector_size(id); };
        for (const auto &[id, components] : operands_for(statement, result, size_of)) {
            need(id, components);
        }
        if (statement.op == Op::OpLoad) {
            const Values::Target target = slice_->values.target_of(statement.operands[0]);
            add_parts(live, target.variable, target.is_whole() ? result : target.components);
        }
        add_parts(live, written);  // Any other instruction may read what it writes.
        assess(item);
    }

    /// The parts of the invocation's own variables that `statement` may write.
    Parts written_by(const Statement &statement) const {
        Parts parts;
        const Op op = statement.op;
        if (op != Op::OpLoad && op != Op::OpCopyObject && !auditing::is_access_chain(op)) {
            for (const Id id : statement.ids()) {
                const Values::Target target = slice_->values.target_of(id);
                add_parts(parts, target.variable, target.components);
            }
        }
        if (op == Op::OpFunctionCall) {
            for (const Id variable : calls_.private_writes(statement.operands[0])) {
                add_parts(parts, variable, all_components);
            }
        }
        return parts;
    }

    void visit_store(const Statement &store, Parts &live) {
        const Values::Target target = slice_->values.target_of(store.operands[0]);
        need(store.operands[0]);
        need(store.operands[1],
             target.is_whole() ? components_in(live, target.variable) : all_components);
        if (target.is_exact && (live[target.variable] &= ~target.components) == 0) {
            live.erase(target.variable);
        }
    }

    void note_write(Item &item, Id variable) {
        item.writes.insert(variable);
        changed_ |= add_parts(slice_->written, variable, all_components);
    }

    /// Finds out what has to hold for a parked invocation to run a statement safely.
    void assess(Item &item) {
        const Values &values = slice_->values;
        const Statement &statement = item.statement;
        const Op op = statement.op;
        const std::vector<Id> ids = statement.ids();
        if (op == Op::OpControlBarrier ||
            (op == Op::OpLoad && values.target_of(ids[0]).variable != 0)) {
            return;
        }
        if (is_arithmetic(module_, statement)) {
            const auto is_literal = [&](Id id) { return values.is_literal(id); };
            if ((auditing::is_integer_division(op) || auditing::is_access_chain(op)) &&
                !std::all_of(ids.begin() + 1, ids.end(), is_literal)) {
                set(item.is_risky);
                premises_.uniform_results.insert(statement.result);
            }
            return;
        }
        if (statement.result == 0) {
            throw Unrepairable(
                fmt::format("What steers the barrier comes from an {}.", auditing::name_of(op)));
        }
        set(slice_->has_inputs);
        if (op != Op::OpLoad || values.storage_of(ids[0]) != spv::StorageClass::Input) {
            premises_.uniform_results.insert(statement.result);
            set(item.is_risky,
                op != Op::OpLoad || !module_.is_constant_memory(statement.origin->id(0)));
        }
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

    void visit_call(Item &item, Parts &live) {
        const Statement &call = item.statement;
        const FunctionTree &tree = enter_parked(call.operands[0]);
        FunctionSlice &callee = slice_of(call.operands[0]);
        premises_.shared_calls.insert(call.result);
        set(item.is_risky, callee.is_risky);
        const auto take_from_callee = [&](Id variable, Components components) {
            changed_ |= add_parts(callee.live_at_exit, variable, components);
            set(slice_->has_inputs, components != 0);
        };
        take_from_callee(tree.result_variable, components_in(needed_, call.result));

        // The callee's name for each variable that it shares with this function, and where that is.
        std::map<Id, Values::Target> shared;
        for (size_t k = 0; k < tree.parameters.size(); k++) {
            const Id parameter = tree.parameters[k]->result;
            const Id argument = call.operands[1 + k];
            const bool is_address = !can_be_stored(editor_, slice_->values.type_of(argument));
            if (is_address || needed_.count(parameter) != 0) {
                need(argument, is_address ? all_components : needed_.at(parameter));
            }
            if (const Values::Target target = slice_->values.target_of(argument);
                target.variable != 0) {
                shared[parameter] = target;
            }
        }
        for (const Parts *parts : {&live, &callee.live_at_entry, &callee.written}) {
            for (const auto &[variable, components] : *parts) {
                if (editor_.global(variable) != nullptr) {
                    shared[variable] = {variable, all_components, true};
                }
            }
        }
        // If a parameter is only a part of a variable, the two count their components differently.
        const auto across = [](Components components, const Values::Target &target) {
            return target.is_whole() || components == 0 ? components : all_components;
        };
        for (const auto &[name, target] : shared) {
            take_from_callee(name, across(components_in(live, target.variable), target));
        }
        for (const auto &[name, target] : shared) {
            add_parts(live, target.variable,
                      across(components_in(callee.live_at_entry, name), target));
            if (callee.written.count(name) != 0) {
                note_write(item, target.variable);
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

    /// The constructs around the current item, each with what is live at its end.
    std::vector<std::pair<Label, Parts>> open_;

    Parts needed_;
    std::unordered_set<Id> before_parking_;
    SteeringPremises premises_;
    bool changed_ = false;
};

}  // namespace

SteeringPremises find_steering(Editor &editor, Trees &trees, const CallGraph &calls) {
    return Slicer(editor, trees, calls).run();
}

}  // namespace lanewise::repairing
