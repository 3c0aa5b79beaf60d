#include "repair/guards.h"

#include <algorithm>

namespace lanewise::repairing {
namespace {

constexpr Label running = 0;

/// Each vote nests the rest of its sequence one level deeper.
constexpr size_t max_votes = 256;

Sequence as_sequence(Statements statements) {
    Sequence sequence;
    append(sequence, std::move(statements));
    return sequence;
}

}  // namespace

Guards::Guards(Editor &editor)
    : editor_(editor), uint_(editor.uint_type()),
      flag_(editor.add_variable(spv::StorageClass::Private, uint_, number(running))) {}

void Guards::add_to(FunctionTree &tree) {
    tree_ = &tree;
    plan_backups();
    Item &body = tree.body;
    const bool resumes = body.parks_for.count(body.label) != 0;
    flag_on_entry_ = number(running);
    if (tree.is_entered_parked && any_item(body, [](const Item &item) { return item.parks; })) {
        flag_on_entry_ = Builder(editor_, tree.prologue).value(Op::OpLoad, uint_, {flag_});
    }
    body.arms[0] = guard(std::move(body.arms[0]), tree.is_entered_parked);
    if (resumes) {
        resume(body.label, {}, body.arms[0]);
    }
}

/// What a parked invocation computes to steer must not show once it resumes.
void Guards::plan_backups() {
    std::map<Id, Id> pointer_types;
    for (const Statement &variable : tree_->variables) {
        pointer_types[variable.result] = variable.type;
    }
    std::map<Label, std::set<Id>> overwritten;
    for_each_item(tree_->body, [&](Item &item) {
        for (const Label label : item.parked_before) {
            overwritten[label].insert(item.writes.begin(), item.writes.end());
        }
    });
    overwritten.erase(in_a_caller);

    backups_.clear();
    const Label function = tree_->body.label;
    for (const auto &[label, variables] : overwritten) {
        for (const Id variable : variables) {
            const auto local = pointer_types.find(variable);
            const bool is_local = local != pointer_types.end();
            if (label == function && (editor_.module().is_entry_point(function) ||
                                      (is_local && variable != tree_->result_variable))) {
                continue;
            }
            const Id pointer = is_local ? local->second : editor_.module().type_of(variable);
            const Id type = editor_.global(pointer)->operands.at(1);
            backups_[label].push_back({variable, tree_->add_variable(editor_, type), type});
        }
    }
}

Id Guards::is_parked_for(Label label, Sequence &out) {
    Statements statements;
    Builder builder(editor_, statements);
    const Id result = builder.value(Op::OpIEqual, editor_.bool_type(),
                                    {builder.value(Op::OpLoad, uint_, {flag_}), number(label)});
    append(out, std::move(statements));
    return result;
}

/// A vote through shared memory. The last barrier keeps the next vote from clearing it too early.
Id Guards::is_anyone_running(Sequence &out) {
    using Semantics = spv::MemorySemanticsMask;
    if (editor_.module().has_capability(spv::Capability::WorkgroupMemoryExplicitLayoutKHR)) {
        throw Unrepairable("The repair needs a word of shared memory for a vote, and the shader's "
                           "shared blocks all start at one address, which leaves no room for it.");
    }
    if (++votes_ > max_votes) {
        throw Unrepairable(fmt::format("The repair would need more than {} votes.", max_votes));
    }
    if (ballot_ == 0) {
        ballot_ = editor_.add_variable(spv::StorageClass::Workgroup, uint_);
    }
    const Id scope = number(uint32_t(spv::Scope::Workgroup));
    const Id relaxed = number(0);
    const Statement barrier(
        Op::OpControlBarrier, 0, 0,
        {scope, scope, number(uint32_t(Semantics::AcquireRelease | Semantics::WorkgroupMemory))});
    const auto store = [&](uint32_t value) {
        return Statement(Op::OpAtomicStore, 0, 0, {ballot_, scope, relaxed, number(value)});
    };
    append(out, Statements{store(0), barrier});
    const Id is_running = is_parked_for(running, out);
    out.push_back(Item::make_if(is_running, as_sequence({store(1)})));

    Statements statements{barrier};
    Builder builder(editor_, statements);
    const Id votes = builder.value(Op::OpAtomicLoad, uint_, {ballot_, scope, relaxed});
    statements.push_back(barrier);
    const Id result = builder.value(Op::OpINotEqual, editor_.bool_type(), {votes, number(0)});
    append(out, std::move(statements));
    return result;
}

Sequence Guards::guard(Sequence sequence, bool may_be_parked) {
    Sequence result;
    Sequence *out = &result;
    Sequence work;  // for running invocations alone
    const auto flush = [&] {
        const auto marks_line = [](const Item &item) {
            return item.kind == Item::Kind::Plain && item.statement.op == Op::OpNop;
        };
        if (std::all_of(work.begin(), work.end(), marks_line)) {
            return append(*out, std::exchange(work, {}));
        }
        const Id is_running = is_parked_for(running, *out);
        out->push_back(Item::make_if(is_running, std::exchange(work, {})));
    };

    bool may_all_be_parked = false;
    for (Item &item : sequence) {
        const bool parks = !item.parks_past_end().empty();
        if (item.is_shared) {
            flush();
        }
        if (item.is_risky && std::exchange(may_all_be_parked, false)) {
            const Id is_worth_it = is_anyone_running(*out);
            out = out->emplace_back(Item::make_if(is_worth_it, {})).arms.data();
        }
        const bool is_guarded = may_be_parked && !item.is_shared;
        lower(std::move(item), may_be_parked && !is_guarded, is_guarded ? work : *out);
        if (parks) {
            flush();
            may_be_parked = may_all_be_parked = true;
        }
    }
    flush();
    return result;
}

void Guards::lower(Item item, bool may_be_parked, Sequence &out) {
    if (item.kind == Item::Kind::Exit) {
        return lower_exit(std::move(item), out);
    }
    if (item.kind == Item::Kind::Loop) {
        lower_loop(item, may_be_parked);
    } else {
        for (Sequence &arm : item.arms) {
            arm = guard(std::move(arm), may_be_parked);
        }
    }
    const Label label = item.label;
    const bool resumes = item.parks_for.count(label) != 0;
    Labels still_parked = item.parks_past_end();
    still_parked.merge(item.parked_before);
    out.push_back(std::move(item));
    if (resumes) {
        resume(label, still_parked, out);
    }
}

void Guards::lower_loop(Item &loop, bool may_be_parked) {
    const bool parks_past_turn = loop.repeats && !loop.parks_past_turn().empty();
    may_be_parked |= parks_past_turn && loop.is_shared;
    Sequence body;
    if (parks_past_turn && loop.is_shared) {
        if (std::any_of(loop.arms[1].begin(), loop.arms[1].end(),
                        [](const Item &item) { return item.is_risky; })) {
            throw Unrepairable("The loop's step or its last test reads memory or divides, which "
                               "may not be safe once every invocation has left.");
        }
        const Id goes_on = is_anyone_running(body);
        body.push_back(Item::make_if(goes_on, {}, {Item::make_exit(loop.label)}));
    }
    append(body, guard(std::move(loop.arms[0]), may_be_parked));
    if (parks_past_turn && !loop.is_shared) {
        const Id goes_on = is_parked_for(running, body);
        body.push_back(Item::make_if(goes_on, {}, {Item::make_exit(loop.label)}));
    }
    loop.arms[0] = std::move(body);

    Sequence step;
    if (loop.parks_for.count(loop.next_turn) != 0) {
        Labels still_parked = loop.parks_past_turn();
        still_parked.insert(loop.parked_before.begin(), loop.parked_before.end());
        resume(loop.next_turn, still_parked, step);
    }
    append(step, guard(std::move(loop.arms[1]), may_be_parked));
    loop.arms[1] = std::move(step);
}

void Guards::lower_exit(Item exit, Sequence &out) {
    if (!exit.parks) {
        if (exit.label == tree_->body.label && exit.parked_before.count(exit.label) != 0) {
            resume(exit.label, {}, out);
        }
        return out.push_back(std::move(exit));
    }
    Statements statements;
    Builder builder(editor_, statements);
    builder.effect(Op::OpStore, {flag_, number(exit.label)});
    statements.back().origin = exit.statement.origin;
    for (const Backup &backup : backups_[exit.label]) {
        builder.effect(Op::OpStore,
                       {backup.copy, builder.value(Op::OpLoad, backup.type, {backup.variable})});
    }
    append(out, std::move(statements));
}

void Guards::resume(Label label, const Labels &still_parked, Sequence &out) {
    if (editor_.module().is_entry_point(label)) {
        return;
    }
    Statements statements;
    Builder builder(editor_, statements);
    for (const Backup &backup : backups_[label]) {
        builder.effect(Op::OpStore,
                       {backup.variable, builder.value(Op::OpLoad, backup.type, {backup.copy})});
    }
    // If the flag is now as it was on entry, say so, for the audit and for drivers.
    const bool is_as_on_entry = still_parked.size() == still_parked.count(in_a_caller);
    if (!is_as_on_entry) {
        builder.effect(Op::OpStore, {flag_, number(running)});
    }
    if (!statements.empty()) {
        const Id resumes = is_parked_for(label, out);
        out.push_back(Item::make_if(resumes, as_sequence(std::move(statements))));
    }
    if (is_as_on_entry) {
        append(out, Statements{{Op::OpStore, 0, 0, {flag_, flag_on_entry_}}});
    }
}

}  // namespace lanewise::repairing
