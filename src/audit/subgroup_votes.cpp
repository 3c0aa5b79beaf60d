#include "audit/subgroup_votes.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <set>

namespace lanewise::auditing {
namespace {

enum class Domain { Unsigned, Signed, Float, Bits };

/// An operation that gives the same result if it gets a value twice.
struct Combiner {
    Op op;
    uint32_t extended;
    Op in_subgroup;
    Domain domain;
    bool is_maximum;
};

constexpr std::array<Combiner, 12> combiners{{
    {Op::OpExtInst, GLSLstd450UMax, Op::OpGroupNonUniformUMax, Domain::Unsigned, true},
    {Op::OpExtInst, GLSLstd450UMin, Op::OpGroupNonUniformUMin, Domain::Unsigned, false},
    {Op::OpExtInst, GLSLstd450SMax, Op::OpGroupNonUniformSMax, Domain::Signed, true},
    {Op::OpExtInst, GLSLstd450SMin, Op::OpGroupNonUniformSMin, Domain::Signed, false},
    {Op::OpExtInst, GLSLstd450FMax, Op::OpGroupNonUniformFMax, Domain::Float, true},
    {Op::OpExtInst, GLSLstd450FMin, Op::OpGroupNonUniformFMin, Domain::Float, false},
    {Op::OpExtInst, GLSLstd450NMax, Op::OpGroupNonUniformFMax, Domain::Float, true},
    {Op::OpExtInst, GLSLstd450NMin, Op::OpGroupNonUniformFMin, Domain::Float, false},
    {Op::OpBitwiseOr, 0, Op::OpGroupNonUniformBitwiseOr, Domain::Bits, true},
    {Op::OpBitwiseAnd, 0, Op::OpGroupNonUniformBitwiseAnd, Domain::Bits, false},
    {Op::OpLogicalOr, 0, Op::OpGroupNonUniformAny, Domain::Bits, true},
    {Op::OpLogicalAnd, 0, Op::OpGroupNonUniformAll, Domain::Bits, false},
}};

const Combiner *find_combiner(Op op, uint32_t extended) {
    const auto *found = std::find_if(combiners.begin(), combiners.end(), [&](const Combiner &c) {
        return c.op == op && c.extended == extended;
    });
    return found == combiners.end() ? nullptr : found;
}

/// A comparison that tells on which side of a constant `value` is.
struct Threshold {
    NodeId value = 0;
    uint64_t limit = 0;
    Domain domain = Domain::Float;
    bool is_limit_below = false;  // whether the limit itself is on the lower side
    bool is_true_below = false;
};

/// The loop that combines the slots, and the store that filled them.
struct Tally {
    const Combiner *combiner = nullptr;
    NodeId seed = 0;
    NodeId load = 0;
    NodeId stored = 0;
    BlockId voter = 0;  // where all invocations of a subgroup decide what it stores
    std::set<BlockId> loop;

    /// Whether the turns of the loop do nothing with the running value but to combine it.
    bool hides_running_value = false;
};

class VoteMatcher {
public:
    VoteMatcher(const NumberedValues &values, bool is_entry_point, Budget &budget)
        : values_(values), s_(values.s), blocks_(s_.function->blocks),
          is_entry_point_(is_entry_point), budget_(budget) {}

    std::optional<Exemption> exempt(NodeId id) {
        const std::optional<Threshold> threshold = match_threshold(id);
        const NodeId phi = threshold ? threshold->value : id;
        const std::optional<Tally> tally = match_tally(phi);
        const bool is_uniform = tally && (threshold ? tally->loop.count(s_.node(id).block) == 0 &&
                                                          slot_decides(*tally, id, *threshold)
                                                    : slot_absorbs_seed(*tally));
        return is_uniform
                   ? std::optional(Exemption{{tally->load}, {s_.node(phi).block, tally->voter}})
                   : std::nullopt;
    }

private:
    bool is(NodeId id, Op op) const { return s_.node(id).operation.op == op; }

    std::optional<Threshold> match_threshold(NodeId id) const {
        const Op op = s_.node(id).operation.op;
        const bool is_float = is_between(op, Op::OpFOrdLessThan, Op::OpFUnordGreaterThanEqual);
        if (!is_float && !is_between(op, Op::OpUGreaterThan, Op::OpSLessThanEqual)) {
            return std::nullopt;
        }
        // The opcodes come in pairs: <, >, <=, >= for floats, and >, >=, <, <= for integers.
        const int place = int(op) - int(is_float ? Op::OpFOrdLessThan : Op::OpUGreaterThan);
        const bool is_less = is_float ? place / 2 % 2 == 0 : place >= 4;
        const bool is_strict = is_float ? place < 4 : place / 2 % 2 == 0;
        const bool is_swapped = values_.constant(values_.operand(id, 0)).has_value();
        const std::optional<uint64_t> limit = values_.constant(values_.operand(id, !is_swapped));
        if (!limit) {
            return std::nullopt;
        }
        const Domain domain = is_float         ? Domain::Float
                              : place % 2 == 0 ? Domain::Unsigned
                                               : Domain::Signed;
        const bool is_true_below = is_less != is_swapped;
        return Threshold{values_.operand(id, is_swapped), *limit, domain,
                         is_true_below != is_strict, is_true_below};
    }

    /// The opcode, if `id` is a vote or a reduction over a whole subgroup in `block`.
    std::optional<Op> subgroup_result(NodeId id, BlockId block) const {
        const Node &node = s_.node(id);
        const Instruction &i = *node.instruction;
        if (node.kind != Kind::Operation || !is(id, Op::OpNop) || node.block != block ||
            node.operands.size() != 2) {
            return std::nullopt;
        }
        const bool is_whole =
            is_between(i.op, Op::OpGroupNonUniformAll, Op::OpGroupNonUniformAllEqual) ||
            (is_between(i.op, Op::OpGroupNonUniformSMin, Op::OpGroupNonUniformLogicalOr) &&
             spv::GroupOperation(i.word(4)) == spv::GroupOperation::Reduce);
        return is_whole ? std::optional(i.op) : std::nullopt;
    }

    /// The condition, if `id` chooses between two constants.
    NodeId chooser_of(NodeId id) const {
        const bool chooses = s_.node(id).kind == Kind::Select &&
                             values_.constant(values_.operand(id, 1)) &&
                             values_.constant(values_.operand(id, 2));
        return chooses ? values_.operand(id, 0) : none;
    }

    bool slot_absorbs_seed(const Tally &tally) const {
        const NodeId chooser = chooser_of(tally.stored);
        const bool is_same_in_subgroup =
            subgroup_result(chooser == none ? tally.stored : chooser, tally.voter).has_value();
        const bool includes_seed =
            subgroup_result(tally.stored, tally.voter) == tally.combiner->in_subgroup &&
            values_.operand(tally.stored, 1) == tally.seed;
        return tally.hides_running_value &&
               (includes_seed || (tally.stored == tally.seed && is_same_in_subgroup));
    }

    /// A maximum is above a limit if any one value is. So the seed doesn't matter if, whenever it
    /// is above, the subgroup stores a value that is above too.
    bool slot_decides(const Tally &tally, NodeId comparison, const Threshold &outer) const {
        const NodeId chooser = chooser_of(tally.stored);
        const std::optional<Op> vote =
            chooser == none ? std::nullopt : subgroup_result(chooser, tally.voter);
        const std::optional<Threshold> inner =
            vote ? match_threshold(values_.operand(chooser, 1)) : std::nullopt;
        if (!inner || inner->value != tally.seed || outer.domain != tally.combiner->domain ||
            std::tie(inner->limit, inner->domain, inner->is_limit_below) !=
                std::tie(outer.limit, outer.domain, outer.is_limit_below)) {
            return false;
        }
        const bool decides_below = !tally.combiner->is_maximum;
        const bool ballot = inner->is_true_below == decides_below;
        if (vote != (ballot ? Op::OpGroupNonUniformAny : Op::OpGroupNonUniformAll)) {
            return false;
        }
        const Node &node = s_.node(comparison);
        std::array operands{s_.facts[node.operands[0]], s_.facts[node.operands[1]]};
        operands[operands[0].is_known() ? 1 : 0] =
            s_.facts[values_.operand(tally.stored, ballot ? 1 : 2)];
        const LatticeValue result = fold(node.operation, operands[0], operands[1]);
        return result.is_known() && (result.value != 0) == (outer.is_true_below == decides_below);
    }

    std::optional<Tally> match_tally(NodeId phi) {
        const auto recurrence = values_.recurrence(phi);
        Tally tally;
        if (!recurrence || !match_combination(phi, recurrence->next, tally) ||
            s_.node(tally.load).kind != Kind::SharedLoad) {
            return std::nullopt;
        }
        tally.seed = recurrence->first;
        slots_ = s_.function->places[s_.node(tally.load).detail].variable;
        const NodeId counter = index_of(tally.load);
        const bool matches =
            slots_ != 0 && counter != none && s_.node(counter).block == s_.node(phi).block &&
            collect_loop(s_.node(phi).block, recurrence->latch, tally.loop) &&
            counts_subgroups(counter, tally.loop) && find_store(recurrence->preheader, tally);
        if (!matches) {
            return std::nullopt;
        }
        tally.hides_running_value = is_hidden(phi, recurrence->next, counter, tally.loop);
        return tally;
    }

    bool match_combination(NodeId phi, NodeId next, Tally &tally) const {
        const Node &node = s_.node(next);
        if (node.kind == Kind::Phi) {
            return match_short_circuit(phi, next, tally);
        }
        tally.combiner = find_combiner(node.operation.op, node.operation.extended);
        if (tally.combiner == nullptr || node.operands.size() != 2) {
            return false;
        }
        const bool is_first = values_.operand(next, 0) == phi;
        tally.load = values_.operand(next, is_first);
        return is_first || values_.operand(next, 1) == phi;
    }

    /// `all && slots[s]` and `any || slots[s]` are compiled to a branch around the load.
    bool match_short_circuit(NodeId phi, NodeId next, Tally &tally) const {
        const std::vector<BlockId> &from = blocks_[s_.node(next).block].predecessors;
        if (from.size() != 2 || blocks_[from[0]].condition == none ||
            blocks_[from[0]].edges[0].to != from[1]) {
            return false;
        }
        const NodeId condition = values_.numbers[blocks_[from[0]].condition];
        const bool is_or = is(condition, Op::OpLogicalNot) && values_.operand(condition, 0) == phi;
        const NodeId kept = values_.operand(next, 0);
        tally.combiner = find_combiner(is_or ? Op::OpLogicalOr : Op::OpLogicalAnd, 0);
        tally.load = values_.operand(next, 1);
        return (is_or || condition == phi) &&
               (kept == phi || values_.constant(kept) == (is_or ? 1U : 0U));
    }

    /// The index of an access to an array of scalars, or `none`.
    NodeId index_of(NodeId access) const {
        if (s_.node(access).operands.empty()) {
            return none;
        }
        const NodeId address = values_.operand(access, 0);
        const bool is_element = is_access_chain(s_.node(address).operation.op) &&
                                s_.node(address).operands.size() == 2 &&
                                s_.node(address).instruction->id(0) == slots_;
        return is_element ? values_.operand(address, 1) : none;
    }

    bool may_store_slots(NodeId id) const {
        const Node &node = s_.node(id);
        const Id variable =
            node.kind == Kind::SharedStore ? s_.function->places[node.detail].variable : none;
        return node.kind == Kind::Call || variable == 0 || variable == slots_;
    }

    bool collect_loop(BlockId header, BlockId latch, std::set<BlockId> &loop) const {
        loop = {header};
        for (std::vector<BlockId> pending{latch}; !pending.empty();) {
            const BlockId b = pending.back();
            pending.pop_back();
            if (s_.is_live_block[b] && loop.insert(b).second) {
                pending.insert(pending.end(), blocks_[b].predecessors.begin(),
                               blocks_[b].predecessors.end());
            }
        }
        return std::all_of(loop.begin(), loop.end(), [&](BlockId b) {
            const std::vector<NodeId> &nodes = blocks_[b].nodes;
            budget_.spend(1 + nodes.size());
            return std::none_of(nodes.begin(), nodes.end(), [&](NodeId id) {
                return s_.node(id).kind == Kind::Barrier || may_store_slots(id);
            });
        });
    }

    /// Whether the loop is `for (counter = 0; counter < gl_NumSubgroups; counter++)`, with no other
    /// way out.
    bool counts_subgroups(NodeId counter, const std::set<BlockId> &loop) const {
        const auto recurrence = values_.recurrence(counter);
        if (!recurrence || values_.constant(recurrence->first) != 0U ||
            !is(recurrence->next, Op::OpIAdd) || values_.operand(recurrence->next, 0) != counter ||
            values_.constant(values_.operand(recurrence->next, 1)) != 1U) {
            return false;
        }
        return std::all_of(loop.begin(), loop.end(), [&](BlockId b) {
            const std::vector<Edge> &edges = blocks_[b].edges;
            const auto stays = [&](const Edge &edge) { return loop.count(edge.to) != 0; };
            if (std::all_of(edges.begin(), edges.end(), stays)) {
                return true;
            }
            const NodeId test = values_.numbers[blocks_[b].condition];
            return (is(test, Op::OpULessThan) || is(test, Op::OpSLessThan)) && stays(edges[0]) &&
                   values_.operand(test, 0) == counter &&
                   values_.is_built_in(values_.operand(test, 1), spv::BuiltIn::NumSubgroups);
        });
    }

    /// The running value differs between invocations until the last turn, so no other variable of
    /// the loop may depend on it.
    bool is_hidden(NodeId phi, NodeId next, NodeId counter, const std::set<BlockId> &loop) const {
        const auto feeds_only = [&](NodeId id, NodeId user) {
            const std::vector<Use> &uses = s_.function->uses[id];
            return std::all_of(uses.begin(), uses.end(), [&](const Use &use) {
                return use.user == user || loop.count(s_.node(use.user).block) == 0;
            });
        };
        const std::vector<NodeId> &header = blocks_[s_.node(phi).block].nodes;
        return (feeds_only(phi, next) && feeds_only(next, phi)) ||
               std::all_of(header.begin(), header.end(), [&](NodeId id) {
                   return s_.node(id).kind != Kind::Phi || id == phi || id == counter;
               });
    }

    bool picks_one_invocation(NodeId condition) const {
        const Node &node = s_.node(condition);
        return (node.kind == Kind::Varying && node.instruction->op == Op::OpGroupNonUniformElect) ||
               (is(condition, Op::OpIEqual) &&
                values_.is_built_in(values_.operand(condition, 0),
                                    spv::BuiltIn::SubgroupLocalInvocationId) &&
                values_.constant(values_.operand(condition, 1)) == 0U);
    }

    /// The last barrier or store to the slots among the nodes of `block` before `end`, or `none`.
    NodeId last_event(BlockId block, NodeId end = none) const {
        const std::vector<NodeId> &nodes = blocks_[block].nodes;
        budget_.spend(1 + nodes.size());
        const auto event = std::find_if(
            std::make_reverse_iterator(std::find(nodes.begin(), nodes.end(), end)), nodes.rend(),
            [&](NodeId id) { return s_.node(id).kind == Kind::Barrier || may_store_slots(id); });
        return event == nodes.rend() ? none : *event;
    }

    /// Goes back from the loop, past a barrier, to the store of each subgroup.
    bool find_store(BlockId block, Tally &tally) const {
        bool has_barrier = false;
        NodeId event = last_event(block);
        tally.voter = none;
        while (event == none || s_.node(event).kind == Kind::Barrier) {
            const std::vector<BlockId> &from = blocks_[block].predecessors;
            if (event != none) {
                has_barrier = true;
                event = last_event(block, event);
                continue;
            }
            const bool is_elected =
                from.size() == 2 && blocks_[from[0]].condition != none &&
                blocks_[from[0]].edges[0].to == from[1] &&
                blocks_[from[1]].predecessors.size() == 1 &&
                picks_one_invocation(values_.numbers[blocks_[from[0]].condition]);
            if (tally.voter != none || (from.size() != 1 && !is_elected)) {
                return false;
            }
            tally.voter = is_elected ? from[0] : none;
            block = from.back();
            event = last_event(block);
        }
        tally.voter = tally.voter == none ? block : tally.voter;
        if (!has_barrier || s_.node(event).kind != Kind::SharedStore || index_of(event) == none) {
            return false;
        }
        tally.stored = values_.operand(event, 1);
        return values_.is_built_in(index_of(event), spv::BuiltIn::SubgroupId) &&
               !races_with_earlier_store(event);
    }

    bool races_with_earlier_store(NodeId store) const {
        std::set<BlockId> seen;
        std::vector<std::pair<BlockId, NodeId>> pending{{s_.node(store).block, store}};
        while (!pending.empty()) {
            const auto [block, end] = pending.back();
            pending.pop_back();
            const NodeId event = last_event(block, end);
            if (event == none ? block == 0 && !is_entry_point_ : may_store_slots(event)) {
                return true;
            }
            for (const BlockId from : blocks_[block].predecessors) {
                if (event == none && s_.is_live_block[from] && seen.insert(from).second) {
                    pending.emplace_back(from, none);
                }
            }
        }
        return false;
    }

    const NumberedValues &values_;
    const Specialization &s_;
    const std::vector<Block> &blocks_;
    bool is_entry_point_;
    Budget &budget_;
    Id slots_ = 0;
};

}  // namespace

std::optional<Exemption> exempt_as_vote(const NumberedValues &values, NodeId id,
                                        bool is_entry_point, Budget &budget) {
    return VoteMatcher(values, is_entry_point, budget).exempt(id);
}

}  // namespace lanewise::auditing
