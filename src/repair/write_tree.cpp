#include "repair/write_tree.h"

#include "repair/source_lines.h"

namespace lanewise::repairing {
namespace {

class TreeWriter {
public:
    TreeWriter(Editor &editor, const FunctionTree &tree)
        : editor_(editor), tree_(tree), lines_(editor, *tree.definition) {}

    Statements write() {
        start(editor_.fresh_id());
        for (const Statements *statements : {&tree_.variables, &tree_.prologue}) {
            for (const Statement &statement : *statements) {
                add(statement);
            }
        }
        write(tree_.body.arms[0]);
        write_exit(tree_.body.label);
        return std::move(out_);
    }

private:
    void start(Id block) {
        out_.push_back({Op::OpLabel, 0, block, {}});
        lines_.start_block();
        is_open_ = true;
    }

    /// Starts a merge block, which has to exist even if nothing reaches it.
    void resume_at(Id block) {
        start(block);
        if (reached_.count(block) == 0) {
            end_with({Op::OpUnreachable, 0, 0, {}});
        }
    }

    void add(const Statement &statement) {
        lines_.mark(statement, out_);
        if (statement.op != Op::OpNop) {
            out_.push_back(statement);
        }
    }

    void end_with(Statement terminator, const Instruction *origin = nullptr) {
        const std::vector<Id> targets = terminator.ids();
        reached_.insert(targets.begin(), targets.end());
        terminator.origin = origin;
        out_.push_back(std::move(terminator));
        is_open_ = false;
    }

    void jump(Id block) {
        if (is_open_) {
            end_with({Op::OpBranch, 0, 0, {block}});
        }
    }

    void write_exit(Label label) {
        if (label != tree_.body.label || !is_open_) {
            jump(label);
        } else if (tree_.result_variable == 0) {
            end_with({Op::OpReturn, 0, 0, {}});
        } else {
            const Id result =
                Builder(editor_, out_)
                    .value(Op::OpLoad, tree_.definition->type, {tree_.result_variable});
            end_with({Op::OpReturnValue, 0, 0, {result}});
        }
    }

    void write(const Sequence &sequence, size_t skipped_at_end = 0) {
        for (size_t k = 0; k + skipped_at_end < sequence.size() && is_open_; k++) {
            write(sequence[k]);
        }
    }

    void write(const Item &item) {
        if (item.kind == Item::Kind::Plain) {
            return add(item.statement);
        }
        if (item.kind != Item::Kind::Loop) {
            lines_.mark(item.statement, out_);
        }
        switch (item.kind) {
        case Item::Kind::If:
        case Item::Kind::Switch:
            return write_selection(item);
        case Item::Kind::Loop:
            return write_loop(item);
        case Item::Kind::Region:
            return write(item.arms[0]);
        case Item::Kind::Exit:
            return write_exit(item.label);
        default:
            return end_with(item.statement);
        }
    }

    void write_selection(const Item &item) {
        const Id merge = item.kind == Item::Kind::If ? editor_.fresh_id() : item.label;
        std::vector<Id> starts;
        for (const Sequence &arm : item.arms) {
            const bool is_other_empty = !starts.empty() && starts[0] == merge;
            const bool is_skipped = item.kind == Item::Kind::If && arm.empty() && !is_other_empty;
            starts.push_back(is_skipped ? merge : editor_.fresh_id());
        }
        Statement branch(item.statement.op, 0, 0, {item.condition()});
        for (size_t k = 0; k < (item.cases.empty() ? 2 : item.cases.size()); k++) {
            if (!item.cases.empty()) {
                const std::vector<uint32_t> &literal = item.cases[k].first;
                branch.operands.insert(branch.operands.end(), literal.begin(), literal.end());
            }
            branch.operands.push_back(starts[item.cases.empty() ? k : item.cases[k].second]);
            reached_.insert(branch.operands.back());
        }
        out_.push_back({Op::OpSelectionMerge, 0, 0, {merge}, {item.statement.operands.at(1)}});
        end_with(std::move(branch), item.statement.origin);
        for (size_t k = 0; k < starts.size(); k++) {
            if (starts[k] != merge) {
                start(starts[k]);
                write(item.arms[k]);
                jump(merge);
            }
        }
        resume_at(merge);
    }

    void write_loop(const Item &loop) {
        const Id header = editor_.fresh_id();
        const Id body = editor_.fresh_id();
        jump(header);
        start(header);
        lines_.mark(loop.statement, out_);
        out_.push_back(
            {Op::OpLoopMerge, 0, 0, {loop.label, loop.next_turn}, loop.statement.operands});
        jump(body);
        start(body);
        write(loop.arms[0]);
        jump(loop.repeats ? loop.next_turn : loop.label);

        start(loop.next_turn);
        if (reached_.count(loop.next_turn) != 0) {
            write_continue_construct(loop, header);
        }
        jump(header);
        resume_at(loop.label);
    }

    /// Only its last block may leave the loop, and that has no merge block.
    void write_continue_construct(const Item &loop, Id header) {
        const Sequence &sequence = loop.arms[1];
        const auto exits = [&](size_t arm) {
            const Sequence &items = sequence.back().arms[arm];
            return !items.empty() && items.back().kind == Item::Kind::Exit;
        };
        const bool ends_with_test =
            !sequence.empty() && sequence.back().kind == Item::Kind::If && exits(0) != exits(1);
        write(sequence, ends_with_test ? 1 : 0);
        if (ends_with_test) {
            const Item &test = sequence.back();
            lines_.mark(test.statement, out_);
            end_with({Op::OpBranchConditional,
                      0,
                      0,
                      {test.condition(), exits(0) ? loop.label : header,
                       exits(0) ? header : loop.label}},
                     test.statement.origin);
        }
    }

    Editor &editor_;
    const FunctionTree &tree_;
    SourceLines lines_;
    Statements out_;
    std::unordered_set<Id> reached_;
    bool is_open_ = false;
};

}  // namespace

void write_tree(Editor &editor, const FunctionTree &tree) {
    const Instruction *i = tree.definition;
    while (i->op != Op::OpLabel) {
        i++;
    }
    editor.replace(*i, TreeWriter(editor, tree).write());
    for (i++; i->op != Op::OpFunctionEnd; i++) {
        editor.replace(*i, {});
    }
}

}  // namespace lanewise::repairing
