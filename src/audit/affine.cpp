#include "audit/affine.h"

#include <algorithm>
#include <numeric>

namespace lanewise::auditing {
namespace {

/// A larger number is more likely a mask or a hash than a size, and sums with it do overflow.
constexpr int64_t max_coefficient = 1 << 24;
constexpr size_t max_expansions = 48;

struct Variable {
    enum Type {
        Value,    // of the node `id`
        LocalId,  // in the dimension `id`
        GroupId,  // the same, times the local size if that is not known
        Steps,    // all that the turns so far have added to the phi `id`
    };
    Type type = Value;
    uint32_t id = 0;

    bool operator<(const Variable &other) const {
        return std::tie(type, id) < std::tie(other.type, other.id);
    }
};

/// A constant plus multiples of variables.
struct Sum {
    int64_t constant = 0;
    std::map<Variable, int64_t> terms;

    void add(const Variable &variable, int64_t coefficient) {
        if ((terms[variable] += coefficient) == 0) {
            terms.erase(variable);
        }
    }

    bool subtracts() const {
        return constant < 0 ||
               std::any_of(terms.begin(), terms.end(), [](const auto &t) { return t.second < 0; });
    }

    friend Sum operator-(Sum a, const Sum &b) {
        a.constant -= b.constant;
        for (const auto &[variable, coefficient] : b.terms) {
            a.add(variable, -coefficient);
        }
        return a;
    }
};

int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}

class Algebra {
public:
    Algebra(const NumberedValues &values, const LocalSize &local_size, Budget &budget, uint8_t bits)
        : values_(values), s_(values.s), local_size_(local_size), budget_(budget), bits_(bits) {}

    std::optional<Exemption> exempt(NodeId id) {
        const Op op = s_.node(id).operation.op;
        const NodeId a = values_.operand(id, 0);
        const NodeId b = values_.operand(id, 1);
        if (const std::optional<int64_t> unit =
                op == Op::OpISub ? modulus_of(b, a) : std::nullopt) {
            return exempt_quotient(Op::OpUDiv, expand(a), *unit);  // `a - a % 8` is `a / 8 * 8`.
        }
        if (op == Op::OpISub || op == Op::OpIEqual || op == Op::OpINotEqual) {
            return exempt_rest(expand(a) - expand(b));
        }
        if (is_between(op, Op::OpUGreaterThan, Op::OpSLessThanEqual)) {
            return exempt_comparison(op, expand(a), expand(b));
        }
        const std::optional<int64_t> divisor = divisor_of(op, b);
        return divisor ? exempt_quotient(op, expand(a), *divisor) : std::nullopt;
    }

private:
    std::optional<int64_t> number(NodeId id) const {
        const std::optional<uint64_t> bits = values_.constant(id);
        const int64_t value = sign_extend(bits.value_or(0), bits_);
        return bits && value >= -max_coefficient && value <= max_coefficient ? std::optional(value)
                                                                             : std::nullopt;
    }

    std::optional<int64_t> power_of_two(NodeId exponent) const {
        const uint64_t shift = values_.constant(exponent).value_or(none);
        return shift <= 24 ? std::optional(int64_t{1} << shift) : std::nullopt;
    }

    /// A mask ignores the bits below its lowest, as a quotient does.
    std::optional<int64_t> divisor_of(Op op, NodeId operand) const {
        const int64_t value = number(operand).value_or(0);
        if (op == Op::OpShiftRightLogical || op == Op::OpShiftRightArithmetic) {
            return power_of_two(operand);
        }
        if (op == Op::OpBitwiseAnd && value != 0) {
            return value & -value;
        }
        return (op == Op::OpUDiv || op == Op::OpSDiv) && value > 0 ? std::optional(value)
                                                                   : std::nullopt;
    }

    /// The divisor, if `id` is a remainder of `dividend`.
    std::optional<int64_t> modulus_of(NodeId id, NodeId dividend) const {
        const Node &node = s_.node(id);
        if (node.kind != Kind::Operation || node.operands.size() != 2 ||
            values_.operand(id, 0) != dividend) {
            return std::nullopt;
        }
        const int64_t value = number(values_.operand(id, 1)).value_or(0);
        const bool is_low_mask =
            node.operation.op == Op::OpBitwiseAnd && (value & (value + 1)) == 0;
        return value > 0 && (is_low_mask || node.operation.op == Op::OpUMod)
                   ? std::optional(is_low_mask ? value + 1 : value)
                   : std::nullopt;
    }

    using Parts = std::vector<std::pair<NodeId, int64_t>>;

    /// The operands that `id` is a sum of multiples of. Empty if it is no such operation.
    Parts parts_of(NodeId id) const {
        const Node &node = s_.node(id);
        if (node.kind != Kind::Operation || node.operation.result_bits != bits_ ||
            node.operands.empty()) {
            return {};
        }
        const NodeId a = values_.operand(id, 0);
        const NodeId b = values_.operand(id, node.operands.size() - 1);
        const auto times = [](NodeId factor, std::optional<int64_t> coefficient) {
            return coefficient ? Parts{{factor, *coefficient}} : Parts{};
        };
        switch (node.operation.op) {
        case Op::OpIAdd:
            return {{a, 1}, {b, 1}};
        case Op::OpISub:
            return {{a, 1}, {b, -1}};
        case Op::OpSNegate:
            return {{a, -1}};
        case Op::OpIMul:
            return number(a) ? times(b, number(a)) : times(a, number(b));
        case Op::OpShiftLeftLogical:
            return times(a, power_of_two(b));
        default:
            return {};
        }
    }

    void add_leaf(Sum &sum, NodeId id, int64_t coefficient) const {
        const Node &node = s_.node(id);
        const bool is_row =
            largest({Variable::LocalId, 1}) == 0 && largest({Variable::LocalId, 2}) == 0;
        const bool is_global = values_.is_built_in(id, spv::BuiltIn::GlobalInvocationId);
        const bool is_local =
            values_.is_built_in(id, spv::BuiltIn::LocalInvocationId) ||
            (is_row && values_.is_built_in(id, spv::BuiltIn::LocalInvocationIndex));
        if (node.kind != Kind::InvocationId || !(is_global || is_local)) {
            // `x & ~63` is 64 times something, and the variable stands for that.
            const int64_t mask = node.operation.op == Op::OpBitwiseAnd
                                     ? number(node.operands.back()).value_or(0)
                                     : 0;
            const int64_t unit = mask < 0 ? std::min<int64_t>(mask & -mask, max_bounded_value) : 1;
            return sum.add({Variable::Value, id}, coefficient * unit);
        }
        const uint32_t dimension = s_.function->built_ins.at(id).second % 3;
        sum.add({Variable::LocalId, dimension}, coefficient);
        if (is_global) {
            const int64_t size = largest({Variable::LocalId, dimension}).value_or(0) + 1;
            sum.add({Variable::GroupId, dimension}, coefficient * size);
        }
    }

    /// Takes arithmetic apart, and leaves phis whole.
    Sum expand_operations(NodeId root) {
        Sum sum;
        Parts pending{{root, 1}};
        for (size_t expansions = 0; !pending.empty(); expansions++) {
            const auto [id, coefficient] = pending.back();
            pending.pop_back();
            budget_.spend(expansions % 2);
            const Parts parts = expansions < max_expansions ? parts_of(id) : Parts{};
            if (const std::optional<int64_t> value = number(id)) {
                sum.constant += coefficient * *value;
            } else if (parts.empty() || std::abs(coefficient * parts[0].second) > max_coefficient) {
                add_leaf(sum, id, coefficient);
            } else {
                for (const auto &[part, factor] : parts) {
                    pending.emplace_back(part, coefficient * factor);
                }
            }
        }
        return sum;
    }

    /// Also writes a loop's counter as its first value plus its steps.
    Sum expand(NodeId root) {
        const Sum outer = expand_operations(root);
        Sum sum = outer;
        for (const auto &[variable, coefficient] : outer.terms) {
            const auto loop =
                variable.type == Variable::Value ? values_.recurrence(variable.id) : std::nullopt;
            if (!loop || std::abs(coefficient) > max_step_factor) {
                continue;
            }
            Sum step = expand_operations(loop->next);
            step.add(variable, -1);
            const std::optional<Exemption> exemption = exempt_rest(step);
            if (!exemption || step.terms.count(variable) != 0) {
                continue;
            }
            step_exemptions_[variable.id] = *exemption;
            int64_t unit = step.constant;
            for (const auto &term : step.terms) {
                unit = std::gcd(unit, term.second);
            }
            sum.add(variable, -coefficient);
            sum.add({Variable::Steps, variable.id},
                    coefficient * std::abs(unit) * (step.subtracts() ? -1 : 1));
            const Sum first = expand_operations(loop->first);
            sum.constant += coefficient * first.constant;
            for (const auto &term : first.terms) {
                sum.add(term.first, coefficient * term.second);
            }
        }
        return sum;
    }

    /// For a variable that comes from an invocation's id and stays between zero and a limit.
    std::optional<int64_t> largest(const Variable &variable) const {
        uint64_t limit = none;
        if (variable.type == Variable::LocalId && local_size_[variable.id].is_known()) {
            limit = local_size_[variable.id].value - 1;
        } else if (variable.type == Variable::Value) {
            const LatticeValue &fact = s_.facts[variable.id];
            const Op op = s_.node(variable.id).operation.op;
            if (fact.state == LatticeValue::State::AtMost) {
                limit = fact.value;
            } else if ((op == Op::OpUMod || op == Op::OpBitwiseAnd) &&
                       (fact.origins & from_invocation_id) != 0) {
                const NodeId last = s_.node(variable.id).operands.back();
                limit = values_.constant(last).value_or(none) - (op == Op::OpUMod ? 1 : 0);
            }
        }
        return limit < max_bounded_value ? std::optional<int64_t>(limit) : std::nullopt;
    }

    /// The sum is uniform if each variable that is left in it is.
    std::optional<Exemption> exempt_rest(const Sum &sum) const {
        Exemption exemption;
        for (const auto &[variable, coefficient] : sum.terms) {
            if (variable.type == Variable::LocalId) {
                return std::nullopt;
            }
            if (variable.type == Variable::Value) {
                exemption.values.push_back(variable.id);
            } else if (variable.type == Variable::Steps) {
                const std::vector<NodeId> &step = step_exemptions_.at(variable.id).values;
                exemption.values.insert(exemption.values.end(), step.begin(), step.end());
                exemption.blocks.push_back(s_.node(variable.id).block);
            }
        }
        return exemption;
    }

    /// For a result that changes only where `sum` passes a multiple of `period`, or passes zero if
    /// `period` is zero. The bounded variables drop out if they can't carry it across such a place.
    std::optional<Exemption> exempt_steps_of(const Sum &sum, int64_t period) const {
        Sum rest;
        int64_t low = sum.constant;
        int64_t high = sum.constant;
        for (const auto &[variable, coefficient] : sum.terms) {
            if (const std::optional<int64_t> limit = largest(variable)) {
                (coefficient < 0 ? low : high) += coefficient * *limit;
            } else {
                period = std::gcd(period, coefficient);
                rest.add(variable, coefficient);
            }
        }
        const bool stays = period == 0 ? (low < 0) == (high < 0)
                                       : floor_divide(low, period) == floor_divide(high, period);
        return exempt_rest(stays ? rest : sum);
    }

    std::optional<Exemption> exempt_comparison(Op op, const Sum &a, const Sum &b) const {
        const bool is_signed = op == Op::OpSGreaterThan || op == Op::OpSGreaterThanEqual ||
                               op == Op::OpSLessThan || op == Op::OpSLessThanEqual;
        // `id - 1u < 8u` wraps on purpose.
        if (may_overflow(a) || may_overflow(b) ||
            (!is_signed && (a.subtracts() || b.subtracts()))) {
            return std::nullopt;
        }
        Sum difference = a - b;
        // `a <= b` is `a - b - 1 < 0`, and `a > b` is its opposite.
        if (op <= Op::OpSGreaterThan || op >= Op::OpULessThanEqual) {
            difference.constant--;
        }
        return exempt_steps_of(difference, 0);
    }

    std::optional<Exemption> exempt_quotient(Op op, const Sum &dividend, int64_t divisor) const {
        const bool wraps_exactly = op != Op::OpSDiv && (divisor & (divisor - 1)) == 0;
        if (!wraps_exactly && (dividend.subtracts() || may_overflow(dividend))) {
            return std::nullopt;
        }
        // A signed quotient rounds towards zero, so below zero its steps are in other places.
        const auto is_natural = [&](const auto &term) {
            const Variable &variable = term.first;
            return largest(variable) || variable.type == Variable::GroupId ||
                   (variable.type == Variable::Value &&
                    values_.is_built_in(variable.id, spv::BuiltIn::WorkgroupId));
        };
        if (op == Op::OpSDiv &&
            !std::all_of(dividend.terms.begin(), dividend.terms.end(), is_natural)) {
            return std::nullopt;
        }
        return exempt_steps_of(dividend, divisor);
    }

    /// For a variable: whether it is a constant, or a multiple of one, that was too large to
    /// expand.
    bool is_huge(NodeId id) const {
        const Op op = s_.node(id).operation.op;
        return values_.constant(id) || ((op == Op::OpIMul || op == Op::OpShiftLeftLogical) &&
                                        (values_.constant(values_.operand(id, 0)) ||
                                         values_.constant(values_.operand(id, 1))));
    }

    /// Whether the sum's own constants are so large that it may well overflow.
    bool may_overflow(const Sum &sum) const {
        int64_t reach = std::abs(sum.constant);
        bool has_huge_constant = false;
        for (const auto &[variable, coefficient] : sum.terms) {
            reach += std::abs(coefficient) * largest(variable).value_or(1);
            has_huge_constant |= variable.type == Variable::Value && is_huge(variable.id);
        }
        return reach > INT32_MAX / 2 || (has_huge_constant && sum.terms.size() > 1);
    }

    // These keep all products within 64 bits.
    static constexpr int64_t max_step_factor = 64;
    static constexpr uint64_t max_bounded_value = 1 << 12;

    const NumberedValues &values_;
    const Specialization &s_;
    const LocalSize &local_size_;
    Budget &budget_;
    uint8_t bits_;
    std::map<NodeId, Exemption> step_exemptions_;
};

}  // namespace

std::optional<Exemption> exempt_by_algebra(const NumberedValues &values, NodeId id,
                                           const LocalSize &local_size, Budget &budget) {
    const Node &node = values.s.node(id);
    // Narrower sums overflow in everyday use.
    if (node.kind != Kind::Operation || node.operands.size() != 2 ||
        node.operation.operand_bits < 32) {
        return std::nullopt;
    }
    return Algebra(values, local_size, budget, node.operation.operand_bits).exempt(id);
}

}  // namespace lanewise::auditing
