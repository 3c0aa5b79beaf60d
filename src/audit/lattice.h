#pragma once

#include "audit/module.h"

#include <tuple>

namespace lanewise::auditing {

/// What a value was computed from, apart from literals. Each low bit stands for a specialization
/// constant that was not given.
using Origins = uint64_t;
inline constexpr int missing_spec_bits = 62;
inline constexpr Origins from_given_spec = Origins{1} << 62;
inline constexpr Origins from_invocation_id = Origins{1} << 63;

/// What is known about one leaf, for all invocations and all times.
struct LatticeValue {
    enum class State : uint8_t {
        Unreached,
        Known,    // it is `value`
        Default,  // it would be `value` if the missing specialization constants had their defaults
        AtMost,   // it is from zero to `value`
        Unknown,
    };

    State state = State::Unreached;
    uint64_t value = 0;
    Origins origins = 0;

    static LatticeValue known(uint64_t value, Origins origins = 0) {
        return {State::Known, value, origins};
    }
    static LatticeValue unknown(Origins origins = 0) { return {State::Unknown, 0, origins}; }
    static LatticeValue at_most(uint64_t limit, Origins origins) {
        return {limit == 0 ? State::Known : State::AtMost, limit, origins};
    }

    bool is_reached() const { return state != State::Unreached; }
    bool is_known() const { return state == State::Known; }
    bool is_constant() const { return state == State::Known || state == State::Default; }

    auto tied() const { return std::tie(state, value, origins); }
    bool operator!=(const LatticeValue &other) const { return tied() != other.tied(); }
    bool operator<(const LatticeValue &other) const { return tied() < other.tied(); }
};

/// What holds for a value that is either of the two.
LatticeValue join(const LatticeValue &a, const LatticeValue &b);

/// One scalar operation.
struct Operation {
    Op op = Op::OpNop;
    uint32_t extended = 0;  // for OpExtInst: the instruction of GLSL.std.450
    uint8_t operand_bits = 64;
    uint8_t result_bits = 64;
};

/// The result for these operands, without its origins. A unary operation ignores `b`.
LatticeValue fold(const Operation &operation, const LatticeValue &a, const LatticeValue &b);

uint64_t low_bits(int bits);
int64_t sign_extend(uint64_t value, int bits);

}  // namespace lanewise::auditing
