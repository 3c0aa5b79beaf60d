#include "audit/trace.h"

#include "audit/affine.h"
#include "audit/subgroup_votes.h"

#include <spirv/unified1/GLSL.std.450.h>

namespace lanewise::auditing {
namespace {

constexpr int64_t largest_stride = 1 << 24;

bool keeps_terms(const Operation &operation, uint32_t position) {
    switch (operation.op) {
    case Op::OpIAdd:
    case Op::OpISub:
    case Op::OpIMul:
    case Op::OpSNegate:
    case Op::OpUConvert:
    case Op::OpSConvert:
    case Op::OpBitcast:
    case Op::OpConvertUToPtr:
        return true;
    case Op::OpShiftLeftLogical:
        return position == 0;
    default:
        return false;
    }
}

bool is_index_arithmetic(const Operation &operation) {
    const Op op = operation.op;
    if (op == Op::OpExtInst) {
        return operation.extended == GLSLstd450SAbs ||
               (operation.extended >= GLSLstd450UMin && operation.extended <= GLSLstd450SClamp);
    }
    return is_integer_division(op) || is_between(op, Op::OpShiftRightLogical, Op::OpNot);
}

}  // namespace

NodeId negative_factor(const Specialization &s, NodeId id) {
    const Node &node = s.node(id);
    if (node.operation.op == Op::OpIMul) {
        for (const NodeId operand : node.operands) {
            const LatticeValue &fact = s.facts[operand];
            if (fact.is_constant() && sign_extend(fact.value, node.operation.operand_bits) < 0) {
                return s.facts[id].is_constant() ? none : operand;
            }
        }
    }
    return none;
}

/// Stops at a call that has not been traced, and resumes there, so that nothing recurses.
class Tracer::Spread {
public:
    Spread(Tracer &tracer, Key key)
        : tracer_(tracer), key_(std::move(key)), s_(*std::get<0>(key_)), function_(*s_.function) {
        tracer.budget_.spend(function_.nodes.size() + function_.blocks.size());
        trace_.specialization = &s_;
        trace_.causes.resize(function_.nodes.size());
        trace_.callees.resize(function_.callees.size());
        trace_.deciders.resize(function_.blocks.size(), none);
        if (tracer.taint_ == Taint::Divergent) {
            shape_ = &tracer.shapes_.try_emplace(&s_, s_, tracer.buffers_.value()).first->second;
            regions_.emplace(shape_->flow.structure, shape_->flow.post_dominators);
            has_divergent_edges_.resize(function_.blocks.size());
        }
        for (const NodeId id : s_.live_nodes) {
            if (s_.node(id).kind == Kind::Call) {
                calls_.insert(id);
            } else if (starts_at(id)) {
                const NodeId factor = negative_factor(s_, id);
                mark(id, {&function_, id,
                          factor != none && factor != s_.node(id).operands[0] ? 1U : 0U});
            }
        }
    }

    /// Returns what it needs next, or nothing once it has added its result to the tracer.
    std::optional<Key> advance() {
        for (settle(); !calls_.empty(); settle()) {
            const NodeId id = *calls_.begin();
            if (s_.callees[s_.node(id).detail] != nullptr) {
                Key key = key_of_call(id);
                const auto found = tracer_.by_key_.find(key);
                if (found == tracer_.by_key_.end()) {
                    return key;
                }
                take_results(id, *found->second);
            }
            calls_.erase(id);
        }
        tracer_.by_key_[key_] = &tracer_.finished_.emplace_back(std::move(trace_));
        return std::nullopt;
    }

private:
    bool starts_at(NodeId id) const {
        const Node &node = s_.node(id);
        if (node.kind == Kind::Input) {
            const std::vector<bool> &inputs = std::get<1>(key_);
            return node.detail < inputs.size() && inputs[node.detail];
        }
        switch (tracer_.taint_) {
        case Taint::Divergent:
            return node.kind == Kind::InvocationId || node.kind == Kind::Varying ||
                   (node.kind == Kind::BufferLoad &&
                    tracer_.buffers_->may_change(function_.places[node.detail])) ||
                   (node.kind == Kind::SharedLoad && stores_around(id) != SharedRaces::Stores{});
        case Taint::FromBlockVector:
            return node.kind == Kind::BlockVector;
        default:
            const NodeId factor = negative_factor(s_, id);
            return factor != none && (tracer_.taint_ == Taint::NegativeTerm ||
                                      sign_extend(s_.facts[factor].value,
                                                  node.operation.operand_bits) >= -largest_stride);
        }
    }

    bool passes(const Node &user, uint32_t position) const {
        const Taint taint = tracer_.taint_;
        switch (user.kind) {
        case Kind::Phi:
            return s_.is_live_operand(user, position);
        case Kind::Select:
            if (position == 0) {
                return taint == Taint::Divergent && !same(user.operands[1], user.operands[2]);
            } else {
                const LatticeValue &condition = s_.facts[user.operands[0]];
                return !condition.is_known() || (condition.value != 0) == (position == 1);
            }
        case Kind::Mix:
            return true;
        case Kind::Operation:
            if (taint == Taint::NegativeTerm || taint == Taint::NegativeStride) {
                return keeps_terms(user.operation, position) ||
                       (taint == Taint::NegativeStride && is_index_arithmetic(user.operation));
            }
            return taint == Taint::Divergent;
        default:
            return taint == Taint::Divergent;
        }
    }

    bool same(NodeId a, NodeId b) const { return shape_->numbers[a] == shape_->numbers[b]; }

    SharedRaces::Stores stores_around(NodeId id) const {
        return tracer_.races_ ? tracer_.races_->around(s_, id, std::get<2>(key_))
                              : SharedRaces::Stores{};
    }

    void mark(NodeId id, Cause cause) {
        if (!trace_.causes[id] && !s_.facts[id].is_known()) {
            trace_.causes[id] = cause;
            marked_.push_back(id);
        }
    }

    /// Whether a proof keeps the node uniform so far. It is marked once the proof's premises fail.
    bool is_exempt(NodeId id) {
        if (shape_ == nullptr || trace_.causes[id]) {
            return false;
        }
        if (exempt_.count(id) != 0) {
            return true;
        }
        const NumberedValues values{s_, shape_->numbers};
        const Program &program = tracer_.program_;
        std::optional<Exemption> exemption =
            exempt_as_vote(values, id, &s_ == program.specializations().back(), tracer_.budget_);
        if (!exemption) {
            exemption = exempt_by_algebra(values, id, program.local_size(), tracer_.budget_);
        }
        const auto is_marked = [&](NodeId value) { return bool(trace_.causes[value]); };
        const auto has_decider = [&](BlockId b) { return trace_.deciders[b] != none; };
        if (!exemption ||
            std::any_of(exemption->values.begin(), exemption->values.end(), is_marked) ||
            std::any_of(exemption->blocks.begin(), exemption->blocks.end(), has_decider)) {
            return false;
        }
        for (const NodeId value : exemption->values) {
            exempt_by_value_.emplace(value, id);
        }
        for (const BlockId block : exemption->blocks) {
            exempt_by_block_.emplace(block, id);
        }
        exempt_.insert(id);
        return true;
    }

    void revoke(const std::multimap<uint32_t, NodeId> &exempt, uint32_t premise, Cause cause) {
        for (auto [at, end] = exempt.equal_range(premise); at != end; ++at) {
            mark(at->second, cause);
        }
    }

    void settle() {
        for (; settled_ < marked_.size(); settled_++) {
            const NodeId id = marked_[settled_];
            tracer_.budget_.spend(function_.uses[id].size());
            for (const Use &use : function_.uses[id]) {
                const Node &user = s_.node(use.user);
                if (!s_.is_live_block[user.block]) {
                    continue;
                }
                if (user.kind == Kind::Call) {
                    calls_.insert(use.user);
                } else if (user.kind == Kind::Branch) {
                    diverge(user.block, trace_.causes[id]);
                } else if (passes(user, use.position) && !is_exempt(use.user)) {
                    mark(use.user, trace_.causes[id]);
                }
            }
            revoke(exempt_by_value_, id, trace_.causes[id]);
        }
    }

    void diverge(BlockId branch, Cause cause) {
        if (!regions_ || shape_->flow.successors[branch].size() < 2) {
            return;
        }
        diverge_edges(branch, cause);
        for (const BlockId b : regions_->mark(branch)) {
            trace_.deciders[b] = branch;
            revoke(exempt_by_block_, b, cause);
            diverge_edges(b, cause);
            for (const NodeId id : function_.blocks[b].nodes) {
                if (s_.node(id).kind == Kind::Phi && shape_->numbers[id] == id) {
                    mark(id, cause);
                }
            }
        }
    }

    /// Where invocations meet again, a phi diverges if they bring it different values.
    void diverge_edges(BlockId from, Cause cause) {
        if (has_divergent_edges_[from]) {
            return;
        }
        has_divergent_edges_[from] = true;
        for (const Edge &edge : function_.blocks[from].edges) {
            if (!s_.is_live_edge[function_.number_of(edge)]) {
                continue;
            }
            const uint32_t first =
                first_divergent_edges_.emplace(edge.to, edge.position).first->second;
            for (const NodeId id : function_.blocks[edge.to].nodes) {
                const Node &phi = s_.node(id);
                if (phi.kind != Kind::Phi) {
                    break;
                }
                tracer_.budget_.spend(1);
                if (!same(phi.operands[first], phi.operands[edge.position])) {
                    mark(id, cause);
                }
            }
        }
    }

    Key key_of_call(NodeId id) const {
        const Node &call = s_.node(id);
        tracer_.budget_.spend(call.operands.size());
        std::vector<bool> inputs;
        for (const NodeId operand : call.operands) {
            inputs.push_back(static_cast<bool>(trace_.causes[operand]));
        }
        return {s_.callees[call.detail], std::move(inputs), stores_around(id)};
    }

    void take_results(NodeId id, const Trace &callee) {
        const Node &call = s_.node(id);
        trace_.callees[call.detail] = &callee;
        NodeId result = id;
        for (const NodeId output : callee.specialization->function->outputs) {
            result++;
            if (const Cause cause = callee.causes[output]) {
                const bool is_input = cause.node().kind == Kind::Input;
                mark(result, is_input ? trace_.causes[call.operands[cause.node().detail]] : cause);
            }
        }
    }

    Tracer &tracer_;
    Key key_;
    const Specialization &s_;
    const Function &function_;
    Trace trace_;

    std::vector<NodeId> marked_;
    size_t settled_ = 0;

    /// Calls wait until their inputs have settled.
    std::set<NodeId> calls_;

    std::set<NodeId> exempt_;
    std::multimap<NodeId, NodeId> exempt_by_value_;
    std::multimap<BlockId, NodeId> exempt_by_block_;

    const Shape *shape_ = nullptr;
    std::optional<Regions> regions_;
    std::vector<bool> has_divergent_edges_;
    std::unordered_map<BlockId, uint32_t> first_divergent_edges_;  // into each block, by position
};

Tracer::Tracer(const Module &module, const Program &program, Budget &budget, Taint taint)
    : program_(program), budget_(budget), taint_(taint) {
    if (taint == Taint::Divergent) {
        buffers_.emplace(module, program);
        races_.emplace(module, program, budget);
    }
    std::deque<Spread> stack;
    stack.emplace_back(*this,
                       Key{program.specializations().back(), {}, SharedRaces::around_entry_point});
    while (!stack.empty()) {
        if (std::optional<Key> callee = stack.back().advance()) {
            stack.emplace_back(*this, std::move(*callee));
        } else {
            stack.pop_back();
        }
    }
}

}  // namespace lanewise::auditing
