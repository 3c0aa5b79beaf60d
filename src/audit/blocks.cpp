#include "audit/blocks.h"

#include <algorithm>

namespace lanewise::auditing {
namespace {

/// In the module's order, between an empty first and last one.
std::vector<BlockSource> split_into_blocks(const Instruction &definition,
                                           const std::function<bool(Id)> &may_stop) {
    std::vector<BlockSource> sources(1);
    BlockSource open;
    const Instruction *i = &definition + 1;
    for (; i->op != Op::OpFunctionEnd; i++) {
        if (i->op == Op::OpLabel) {
            i->require(open.first == nullptr, "follows a block without a terminator");
            open = {i, nullptr, i->result};
        } else if (open.first == nullptr) {
            i->require(i->op == Op::OpFunctionParameter || i->op == Op::OpLine ||
                           i->op == Op::OpNoLine || i->is_non_semantic || i->is_unknown,
                       "is outside any block");
        } else if (i->ends_block || (i->op == Op::OpFunctionCall && may_stop(i->id(0)))) {
            sources.push_back({open.first, i, open.label});
            open.first = i->ends_block ? nullptr : i + 1;
        }
    }
    i->require(open.first == nullptr, "follows a block without a terminator");
    definition.require(sources.size() > 1, "has no body");
    sources.emplace_back();
    return sources;
}

/// The value of the condition that picks each target after the first.
uint64_t case_value(const Instruction &last, size_t target) {
    if (last.op != Op::OpSwitch) {
        return 0;
    }
    const size_t stride = (last.size - 3) / (last.ids.size() - 2);
    const size_t at = 3 + (target - 1) * stride;
    return last.word(at) | (stride > 2 ? uint64_t{last.word(at + 1)} << 32 : 0);
}

class BlockBuilder {
public:
    explicit BlockBuilder(std::vector<BlockSource> sources)
        : sources_(std::move(sources)), exit_(sources_.size() - 1), targets_(sources_.size()) {
        for (uint32_t b = 1; b < exit_; b++) {
            by_label_.emplace(sources_[b].label, b);
        }
        targets_[0] = {1};
        for (uint32_t b = 1; b < exit_; b++) {
            targets_[b] = targets_of(b);
        }
    }

    std::vector<BlockSource> build(Function &function) {
        std::vector<uint32_t> order = reverse_postorder(targets_, 0);
        order.erase(std::remove(order.begin(), order.end(), exit_), order.end());
        order.push_back(exit_);
        numbers_.assign(sources_.size(), none);
        std::vector<BlockSource> ordered;
        for (const uint32_t b : order) {
            numbers_[b] = ordered.size();
            ordered.push_back(sources_[b]);
        }

        function.blocks.resize(order.size());
        for (uint32_t b = 1; b < exit_; b++) {
            if (numbers_[b] != none) {
                find_merge(b, function);
            }
        }
        for (const uint32_t b : order) {
            connect(b, function);
        }
        for (Block &block : function.blocks) {
            block.first_incoming = function.edge_count;
            function.edge_count += block.predecessors.size();
        }
        return ordered;
    }

private:
    uint32_t labelled(Id label, const Instruction &user) const {
        const auto found = by_label_.find(label);
        user.require(found != by_label_.end(), "names what is not a block of its function");
        user.require(found->second != 1, "names the function's first block");
        return found->second;
    }

    /// The default comes first.
    std::vector<uint32_t> targets_of(uint32_t b) const {
        const Instruction &last = *sources_[b].last;
        switch (last.op) {
        case Op::OpBranch:
            return {labelled(last.id(0), last)};
        case Op::OpBranchConditional:
        case Op::OpSwitch: {
            std::vector<uint32_t> targets;
            for (size_t i = 1; i < last.ids.size(); i++) {
                targets.push_back(labelled(last.id(i), last));
            }
            return targets;
        }
        case Op::OpFunctionCall:
            return {exit_, b + 1};
        default:
            return {exit_};
        }
    }

    void find_merge(uint32_t b, Function &function) const {
        const Instruction *merge = sources_[b].last - 1;
        while (merge->op == Op::OpLine || merge->op == Op::OpNoLine || merge->is_non_semantic) {
            merge--;
        }
        if (merge->op != Op::OpSelectionMerge && merge->op != Op::OpLoopMerge) {
            return;
        }
        // A call may have split the block, and a back edge goes to its first part.
        const bool is_loop = merge->op == Op::OpLoopMerge;
        const BlockId header = numbers_[is_loop ? by_label_.at(sources_[b].label) : b];
        function.blocks[header].is_loop_header |= is_loop;
        function.blocks[header].merge = numbers_[labelled(merge->id(0), *merge)];
        merge->require(function.blocks[header].merge > header, "names a block before its own");
    }

    void connect(uint32_t b, Function &function) const {
        const BlockId from = numbers_[b];
        Block &block = function.blocks[from];
        std::unordered_map<BlockId, uint32_t> edge_to;
        for (size_t i = 0; i < targets_[b].size(); i++) {
            const BlockId to = numbers_[targets_[b][i]];
            Block &target = function.blocks[to];
            if (to <= from && !target.is_loop_header) {
                sources_[b].last->fail("goes back to a block that is not a loop header");
            }
            const auto [edge, is_new] = edge_to.emplace(to, block.edges.size());
            if (is_new) {
                block.edges.push_back({to, static_cast<uint32_t>(target.predecessors.size())});
                target.predecessors.push_back(from);
            }
            if (i > 0) {
                block.cases.emplace_back(case_value(*sources_[b].last, i), edge->second);
            }
        }
    }

    std::vector<BlockSource> sources_;
    uint32_t exit_;
    Graph targets_;
    std::unordered_map<Id, uint32_t> by_label_;
    std::vector<BlockId> numbers_;
};

}  // namespace

std::vector<BlockSource> build_blocks(Function &function, const std::function<bool(Id)> &may_stop) {
    return BlockBuilder(split_into_blocks(*function.definition, may_stop)).build(function);
}

}  // namespace lanewise::auditing
