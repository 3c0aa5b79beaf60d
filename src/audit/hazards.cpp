#include "audit/hazards.h"

#include <algorithm>

namespace lanewise::auditing {
namespace {

/// A function, as one path of calls reaches it.
struct Visit {
    const Trace *trace = nullptr;
    std::vector<Cause> inputs;
    Origins guards = 0;

    /// Without its site. It has a branch if only some invocations may make the call.
    Hazard divergence;

    const Specialization &specialization() const { return *trace->specialization; }

    Cause cause_of(NodeId id) const {
        const Cause cause = trace->causes[id];
        return cause && cause.node().kind == Kind::Input ? inputs[cause.node().detail] : cause;
    }
};

class HazardFinder {
public:
    HazardFinder(const Module &module, const Program &program, Budget &budget,
                 std::deque<Divergence> &divergences)
        : module_(module), program_(program), budget_(budget), divergences_(divergences) {
        for (const Specialization *s : program.specializations()) {
            survey(*s);
        }
        find_store_guards();
    }

    std::vector<Hazard> run() {
        const LocalSize &size = program_.local_size();
        const bool has_one_invocation =
            std::all_of(size.begin(), size.end(), [](const LatticeValue &fact) {
                return fact.is_known() && fact.value == 1;
            });
        if (!has_one_invocation && first_barriers_.count(program_.specializations().back()) != 0) {
            search(Taint::Divergent);
        }
        if (has_block_vector_) {
            search(Taint::FromBlockVector);
        }
        if (has_negative_factor_) {
            search(Taint::NegativeTerm);
            search(Taint::NegativeStride);
        }
        std::vector<Hazard> hazards;
        for (const auto &[key, hazard] : hazards_) {
            hazards.push_back(hazard);
        }
        return hazards;
    }

private:
    void survey(const Specialization &s) {
        for (const NodeId id : s.live_nodes) {
            const Node &node = s.node(id);
            has_block_vector_ |= node.kind == Kind::BlockVector;
            has_negative_factor_ |= negative_factor(s, id) != none;
            has_missing_spec_ |= (s.facts[id].origins & low_bits(missing_spec_bits)) != 0;
            if (node.kind == Kind::Barrier) {
                first_barriers_.emplace(&s, node.instruction);
            } else if (node.kind == Kind::Call) {
                if (const Instruction *barrier = first_barrier(s.callees[node.detail])) {
                    first_barriers_.emplace(&s, barrier);
                }
            }
        }
    }

    /// Goes through callers before their callees, since what guards a call guards its stores.
    void find_store_guards() {
        std::unordered_map<const Specialization *, Origins> call_guards;
        const auto &all = program_.specializations();
        for (auto at = all.rbegin(); at != all.rend(); ++at) {
            const Specialization &s = **at;
            const Origins outer = call_guards[&s];
            for (const NodeId id : s.live_nodes) {
                const Node &node = s.node(id);
                if (node.kind == Kind::Call) {
                    call_guards[s.callees[node.detail]] |= outer | guards(s, node.block);
                } else if (node.kind == Kind::SharedStore || node.kind == Kind::BufferStore) {
                    const Id variable = s.function->places[node.detail].variable;
                    store_guards_[variable] |= outer | guards(s, node.block);
                }
            }
        }
    }

    const Instruction *first_barrier(const Specialization *s) const {
        const auto found = first_barriers_.find(s);
        return found == first_barriers_.end() ? nullptr : found->second;
    }

    Origins guards(const Specialization &s, BlockId block) {
        if (!has_missing_spec_) {
            return 0;
        }
        std::vector<Origins> &guards = guards_[&s];
        if (guards.empty()) {
            guards = find_guards(s, budget_);
        }
        return guards[block];
    }

    void search(Taint taint) {
        const Tracer tracer(module_, program_, budget_, taint);
        visited_.clear();
        visits_.push_back({&tracer.entry_point(), {}, 0, {}});
        for (; !visits_.empty(); visits_.pop_front()) {
            const Visit &visit = visits_.front();
            for (const NodeId id : visit.specialization().live_nodes) {
                const Node &node = visit.specialization().node(id);
                if (taint == Taint::Divergent) {
                    note_divergence(*visit.trace, id);
                }
                if (node.kind == Kind::Call) {
                    follow_call(visit, node);
                } else if (node.kind == Kind::Barrier) {
                    check_barrier(divergence_at(visit, node), node.instruction);
                } else if (node.kind == Kind::ComponentIndex && taint == Taint::FromBlockVector) {
                    check_component_index(visit, node);
                } else if (node.kind == Kind::BufferIndex &&
                           (taint == Taint::NegativeTerm || taint == Taint::NegativeStride)) {
                    check_buffer_index(visit, node);
                }
            }
        }
    }

    Divergence &divergence_of(const Trace &trace) {
        Divergence *&divergence = divergence_by_trace_[&trace];
        divergence = divergence == nullptr ? &divergences_.emplace_back() : divergence;
        return *divergence;
    }

    void note_divergence(const Trace &trace, NodeId id) {
        const Node &node = trace.specialization->node(id);
        if (trace.causes[node.kind == Kind::Branch ? node.operands[0] : id] ||
            trace.deciders[node.block] != none) {
            divergence_of(trace).instructions.insert(node.instruction);
        }
        if (node.kind == Kind::Call && trace.callees[node.detail] != nullptr) {
            divergence_of(*trace.callees[node.detail]).calls.push_back(node.instruction->result);
        }
    }

    Origins guards_at(const Visit &visit, const Node &node) {
        return visit.guards | guards(visit.specialization(), node.block);
    }

    Hazard divergence_at(const Visit &visit, const Node &node) {
        const Specialization &s = visit.specialization();
        const BlockId decider = visit.trace->deciders[node.block];
        Hazard hazard = visit.divergence;
        if (hazard.branch == nullptr && decider != none) {
            const Block &block = s.function->blocks[decider];
            hazard.branch = s.node(block.nodes.back()).instruction;
            hazard.leaves_loop = visit.trace->deciders[decider] == decider;
            hazard.source = visit.cause_of(block.condition);
            hazard.origins = s.facts[block.condition].origins | guards(s, decider);
            const Node &source = hazard.source.node();
            if (source.kind == Kind::SharedLoad || source.kind == Kind::BufferLoad) {
                hazard.origins |=
                    store_guards_[hazard.source.function->places[source.detail].variable];
            }
        }
        if (hazard.branch != nullptr) {
            hazard.origins |= guards_at(visit, node);
        }
        return hazard;
    }

    /// Each barrier is reported once through a divergent call. Later such calls report only their
    /// first, which keeps the report linear in the module.
    void follow_call(const Visit &visit, const Node &call) {
        const Trace *callee = visit.trace->callees[call.detail];
        if (callee == nullptr) {
            return;
        }
        Hazard divergence = divergence_at(visit, call);
        if (divergence.call == nullptr && divergence.branch != nullptr) {
            divergence.call = call.instruction;
        }
        if (!visited_.emplace(callee, divergence.branch != nullptr).second) {
            return check_barrier(divergence, first_barrier(callee->specialization));
        }
        std::vector<Cause> inputs;
        for (const NodeId operand : call.operands) {
            inputs.push_back(visit.cause_of(operand));
        }
        visits_.push_back({callee, std::move(inputs), guards_at(visit, call), divergence});
    }

    void check_barrier(Hazard divergence, const Instruction *barrier) {
        if (divergence.branch != nullptr && barrier != nullptr) {
            divergence.site = barrier;
            add(divergence);
        }
    }

    void check_component_index(const Visit &visit, const Node &access) {
        const LatticeValue &index = visit.specialization().facts[access.operands[0]];
        if (index.is_known() && (index.origins & (from_given_spec | from_invocation_id)) == 0) {
            return;
        }
        // The vector counts as a copy of a block's vector if at least half of its components come
        // from one. A vector that merely borrows one component of four is a new value.
        Hazard hazard;
        size_t copied = 0;
        for (size_t i = 1; i < access.operands.size(); i++) {
            if (const Cause cause = visit.cause_of(access.operands[i])) {
                hazard.source = cause;
                copied++;
            }
        }
        if (2 * copied >= access.operands.size() - 1) {
            hazard.type = Hazard::Type::DynamicVectorIndex;
            hazard.site = access.instruction;
            hazard.origins = index.origins | guards_at(visit, access);
            hazard.is_spec_constant =
                index.is_constant() && (index.origins & from_invocation_id) == 0;
            add(hazard);
        }
    }

    void check_buffer_index(const Visit &visit, const Node &access) {
        for (const NodeId index : access.operands) {
            if (const Cause cause = visit.cause_of(index)) {
                add({Hazard::Type::WrappedIndex, access.instruction, cause,
                     visit.specialization().facts[index].origins | guards_at(visit, access)});
            }
        }
    }

    void add(const Hazard &hazard) {
        budget_.spend(32);
        hazards_.emplace(
            std::tuple(hazard.site->offset, hazard.type, hazard.branch ? hazard.branch->offset : 0),
            hazard);
    }

    const Module &module_;
    const Program &program_;
    Budget &budget_;
    std::deque<Divergence> &divergences_;

    bool has_block_vector_ = false;
    bool has_negative_factor_ = false;
    bool has_missing_spec_ = false;
    std::unordered_map<const Specialization *, const Instruction *> first_barriers_;
    std::unordered_map<const Specialization *, std::vector<Origins>> guards_;
    std::unordered_map<Id, Origins> store_guards_;

    std::unordered_map<const Trace *, Divergence *> divergence_by_trace_;
    std::deque<Visit> visits_;
    std::set<std::pair<const Trace *, bool>> visited_;
    std::map<std::tuple<uint32_t, Hazard::Type, uint32_t>, Hazard> hazards_;
};

}  // namespace

std::vector<Hazard> find_hazards(const Module &module, const Program &program, Budget &budget,
                                 std::deque<Divergence> &divergences) {
    return HazardFinder(module, program, budget, divergences).run();
}

}  // namespace lanewise::auditing
