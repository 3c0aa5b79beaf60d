#include "repair/read_tree.h"

#include "repair/source_lines.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>

namespace lanewise::repairing {
namespace {

/// The passes over a tree recurse.
constexpr size_t max_nesting = 128;

struct SourceBlock {
    std::vector<const Instruction *> instructions;
    const Instruction *merge = nullptr;
    const Instruction *last = nullptr;
    bool is_reached = false;
    bool is_read = false;
};

bool always_exits(const Sequence &sequence) {
    return !sequence.empty() && (sequence.back().kind == Item::Kind::Exit ||
                                 sequence.back().kind == Item::Kind::Unreachable);
}

Item line_of(const Instruction &i) {
    Item item;
    item.statement.origin = &i;
    return item;
}

class TreeReader {
public:
    TreeReader(Editor &editor, Id function) : editor_(editor), module_(editor.module()) {
        tree_.definition = &module_.definition(function);
        tree_.body.kind = Item::Kind::Region;
        tree_.body.label = function;
    }

    FunctionTree read() {
        const Id first = split_into_blocks();
        if (module_.definition(tree_.definition->type).op != Op::OpTypeVoid) {
            tree_.result_variable = add_variable(tree_.definition->type);
        }
        Sequence &body = tree_.body.arms.emplace_back(read_sequence(first, 0));
        if (!body.empty() && body.back().kind == Item::Kind::Exit) {
            body.back() = line_of(*body.back().statement.origin);
        }
        return std::move(tree_);
    }

private:
    Id add_variable(Id type) {
        if (!can_be_stored(editor_, type)) {
            throw Unrepairable("The function returns or chooses a pointer, an image or a block, "
                               "which no variable can hold.");
        }
        return tree_.add_variable(editor_, type);
    }

    Id split_into_blocks() {
        Id first = 0;
        SourceBlock *block = nullptr;
        for (const Instruction *i = tree_.definition + 1; i->op != Op::OpFunctionEnd; i++) {
            if (i->is_unknown) {
                throw Unrepairable(fmt::format(
                    "The function has an instruction that Lanewise doesn't know (opcode {}).",
                    static_cast<uint32_t>(i->op)));
            }
            if (i->op == Op::OpFunctionParameter) {
                tree_.parameters.push_back(i);
            } else if (i->op == Op::OpLabel) {
                block = &blocks_[i->result];
                first = first == 0 ? i->result : first;
            } else if (block == nullptr || is_source_marker(*i)) {
                continue;
            } else if (i->op == Op::OpVariable ||
                       i->debug_op == NonSemanticShaderDebugInfo100DebugFunctionDefinition) {
                (i->op == Op::OpVariable ? tree_.variables : tree_.prologue).emplace_back(*i);
            } else if (i->op == Op::OpSelectionMerge || i->op == Op::OpLoopMerge) {
                block->merge = i;
            } else if (i->ends_block) {
                block->last = i;
            } else {
                block->instructions.push_back(i);
            }
        }
        return first;
    }

    /// Reads from the block `next` until control comes to the block `end`, or exits.
    Sequence read_sequence(Id next, Id end) {
        Sequence sequence;
        read_into(sequence, next, end);
        return sequence;
    }

    void read_into(Sequence &sequence, Id next, Id end) {
        if (++depth_ > max_nesting) {
            throw Unrepairable(
                fmt::format("The function nests more than {} constructs.", max_nesting));
        }
        while (next != 0 && next != end) {
            if (is_exit(next)) {
                sequence.push_back(Item::make_exit(next));
                break;
            }
            const SourceBlock &block = blocks_.at(next);
            const bool is_loop = block.merge != nullptr && block.merge->op == Op::OpLoopMerge;
            next = is_loop ? read_loop(sequence, next) : read_block(sequence, next, end);
        }
        depth_--;
    }

    bool is_exit(Id block) const {
        return std::count(exit_targets_.begin(), exit_targets_.end(), block) != 0;
    }

    Id if_reached(Id block) const { return blocks_.at(block).is_reached ? block : 0; }

    /// This and the next few return the block to go on with, or zero.
    Id read_loop(Sequence &sequence, Id header) {
        const Instruction &merge = *blocks_.at(header).merge;
        Item loop({merge.op, 0, 0, {}, {merge.words + 3, merge.words + merge.size}});
        loop.kind = Item::Kind::Loop;
        loop.statement.origin = &merge;
        loop.label = merge.id(0);
        loop.next_turn = merge.id(1);
        loop.arms.resize(2);

        exit_targets_.insert(exit_targets_.end(), {loop.label, loop.next_turn});
        read_into(loop.arms[0], read_block(loop.arms[0], header, loop.next_turn), loop.next_turn);
        exit_targets_.pop_back();
        loop.repeats = blocks_.at(loop.next_turn).is_reached;
        if (loop.repeats) {
            read_into(loop.arms[1], loop.next_turn, header);
        }
        exit_targets_.pop_back();
        // Optimizers move whole bodies into the continue construct, where the rules are stricter.
        if (!any_item(loop, [&](const Item &item) { return item.label == loop.next_turn; })) {
            append(loop.arms[0], std::exchange(loop.arms[1], {}));
        }
        sequence.push_back(std::move(loop));
        return if_reached(merge.id(0));
    }

    Id read_block(Sequence &sequence, Id label, Id end) {
        SourceBlock &block = blocks_.at(label);
        if (std::exchange(block.is_read, true)) {
            refuse_shape();
        }
        for (const Instruction *i : block.instructions) {
            Statement statement(*i);
            if (i->op == Op::OpPhi) {
                statement = {Op::OpLoad, i->type, i->result, {variable_of(*i)}};
                statement.origin = i;
            }
            sequence.emplace_back(std::move(statement));
        }
        const Instruction &last = *block.last;
        leave_block(sequence, label, last);
        const bool has_merge = block.merge != nullptr && block.merge->op == Op::OpSelectionMerge;
        switch (last.op) {
        case Op::OpBranch:
            sequence.push_back(line_of(last));
            return last.id(0);
        case Op::OpBranchConditional:
            return has_merge ? read_if(sequence, last, *block.merge)
                             : read_conditional_exit(sequence, last, end);
        case Op::OpSwitch:
            return has_merge ? read_switch(sequence, last, *block.merge) : refuse_shape();
        case Op::OpReturnValue:
            append(sequence, Statements{{Op::OpStore, 0, 0, {tree_.result_variable, last.id(0)}}});
            [[fallthrough]];
        case Op::OpReturn:
            sequence.push_back(Item::make_exit(tree_.body.label, &last));
            return 0;
        default:
            sequence.emplace_back(Statement(last)).kind = Item::Kind::Unreachable;
            return 0;
        }
    }

    [[noreturn]] static Id refuse_shape() {
        throw Unrepairable("The function has a case that falls through into the next, or other "
                           "control flow that doesn't nest.");
    }

    Id variable_of(const Instruction &phi) {
        Id &variable = phi_variables_[phi.result];
        variable = variable == 0 ? add_variable(phi.type) : variable;
        return variable;
    }

    /// Stores what the phis of each successor take from this block. A store for an edge that is
    /// then not taken does no harm, since every edge into that successor has its own.
    void leave_block(Sequence &sequence, Id label, const Instruction &last) {
        for (const Id target : std::set<Id>(last.ids.begin(), last.ids.end())) {
            const auto successor = blocks_.find(target);
            if (successor == blocks_.end()) {
                continue;
            }
            successor->second.is_reached = true;
            for (const Instruction *phi : successor->second.instructions) {
                if (phi->op != Op::OpPhi) {
                    continue;
                }
                const Id value = value_on_edge(*phi, label, last, target);
                append(sequence, Statements{{Op::OpStore, 0, 0, {variable_of(*phi), value}}});
            }
        }
    }

    /// A branch's own condition is known along each edge, and the audit relies on that.
    Id value_on_edge(const Instruction &phi, Id from, const Instruction &last, Id target) {
        size_t k = 0;
        while (phi.id(k + 1) != from) {
            k += 2;
        }
        if (last.op != Op::OpBranchConditional || phi.id(k) != last.id(0) ||
            last.id(1) == last.id(2)) {
            return phi.id(k);
        }
        return editor_.declare(last.id(1) == target ? Op::OpConstantTrue : Op::OpConstantFalse,
                               editor_.bool_type(), {});
    }

    /// If one arm always exits, the other is just what comes next.
    static void add_if(Sequence &sequence, const Instruction &branch, uint32_t control,
                       Sequence then_arm, Sequence else_arm) {
        Sequence rest;
        if (always_exits(then_arm) != always_exits(else_arm)) {
            rest.swap(always_exits(then_arm) ? else_arm : then_arm);
        }
        sequence.push_back(Item::make_if(branch.id(0), std::move(then_arm), std::move(else_arm)));
        sequence.back().statement.origin = &branch;
        sequence.back().statement.operands[1] = control;
        append(sequence, std::move(rest));
    }

    Id read_if(Sequence &sequence, const Instruction &branch, const Instruction &merge) {
        Sequence then_arm = read_sequence(branch.id(1), merge.id(0));
        if (branch.id(1) == branch.id(2)) {
            append(sequence, std::move(then_arm));
        } else {
            add_if(sequence, branch, merge.word(2), std::move(then_arm),
                   read_sequence(branch.id(2), merge.id(0)));
        }
        return if_reached(merge.id(0));
    }

    /// A branch without a merge block exits on one side, or goes to the end of its sequence.
    Id read_conditional_exit(Sequence &sequence, const Instruction &branch, Id end) {
        const Id if_true = branch.id(1);
        const Id if_false = branch.id(2);
        if (if_true == if_false) {
            return if_true;
        }
        if (if_true == end || if_false == end) {
            Sequence then_arm = read_sequence(if_true, end);
            add_if(sequence, branch, 0, std::move(then_arm), read_sequence(if_false, end));
            return 0;
        }
        if (is_exit(if_true)) {
            add_if(sequence, branch, 0, read_sequence(if_true, end), {});
            return if_false;
        }
        if (is_exit(if_false)) {
            add_if(sequence, branch, 0, {}, read_sequence(if_false, end));
            return if_true;
        }
        return refuse_shape();
    }

    Id read_switch(Sequence &sequence, const Instruction &branch, const Instruction &merge) {
        Item item({branch.op, 0, 0, {branch.id(0)}, {merge.word(2)}});
        item.kind = Item::Kind::Switch;
        item.statement.origin = &branch;
        item.label = merge.id(0);
        exit_targets_.push_back(item.label);
        std::unordered_map<Id, size_t> arms;
        for (size_t k = 1; k < branch.ids.size(); k++) {
            const auto [arm, is_new] = arms.emplace(branch.id(k), arms.size());
            if (is_new) {
                item.arms.push_back(read_sequence(branch.id(k), item.label));
            }
            item.cases.emplace_back(std::vector(branch.words + branch.id_words[k - 1] + 1,
                                                branch.words + branch.id_words[k]),
                                    arm->second);
        }
        exit_targets_.pop_back();
        sequence.push_back(std::move(item));
        return if_reached(merge.id(0));
    }

    Editor &editor_;
    const Module &module_;
    FunctionTree tree_;
    std::unordered_map<Id, SourceBlock> blocks_;
    std::unordered_map<Id, Id> phi_variables_;

    /// The merge and continue blocks of the loops and switches around the current block. Their ids
    /// serve as the tree's labels.
    std::vector<Id> exit_targets_;
    size_t depth_ = 0;
};

}  // namespace

FunctionTree read_tree(Editor &editor, Id function) {
    return TreeReader(editor, function).read();
}

}  // namespace lanewise::repairing
