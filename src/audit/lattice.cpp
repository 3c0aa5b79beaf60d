#include "audit/lattice.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace lanewise::auditing {
namespace {

using Folded = std::optional<uint64_t>;

double to_double(uint64_t value, int bits) {
    if (bits == 32) {
        const auto word = static_cast<uint32_t>(value);
        float single = 0;
        std::memcpy(&single, &word, sizeof single);
        return single;
    }
    double result = 0;
    std::memcpy(&result, &value, sizeof result);
    return result;
}

Folded compare_floats(Op op, double a, double b) {
    if (std::isnan(a) || std::isnan(b)) {
        return std::nullopt;
    }
    switch (op) {
    case Op::OpFOrdEqual:
    case Op::OpFUnordEqual:
        return a == b;
    case Op::OpFOrdNotEqual:
    case Op::OpFUnordNotEqual:
        return a != b;
    case Op::OpFOrdLessThan:
    case Op::OpFUnordLessThan:
        return a < b;
    case Op::OpFOrdGreaterThan:
    case Op::OpFUnordGreaterThan:
        return a > b;
    case Op::OpFOrdLessThanEqual:
    case Op::OpFUnordLessThanEqual:
        return a <= b;
    case Op::OpFOrdGreaterThanEqual:
    case Op::OpFUnordGreaterThanEqual:
        return a >= b;
    default:
        return std::nullopt;
    }
}

Folded fold_extended(uint32_t instruction, uint64_t a, uint64_t b, int64_t sa, int64_t sb) {
    switch (instruction) {
    case GLSLstd450UMin:
        return std::min(a, b);
    case GLSLstd450UMax:
        return std::max(a, b);
    case GLSLstd450SMin:
        return std::min(sa, sb);
    case GLSLstd450SMax:
        return std::max(sa, sb);
    default:
        return std::nullopt;
    }
}

Folded fold_signed_division(Op op, int64_t a, int64_t b) {
    if (b == 0 || (b == -1 && a == INT64_MIN)) {
        return std::nullopt;
    }
    if (op == Op::OpSDiv) {
        return a / b;
    }
    const int64_t rest = a % b;
    return op == Op::OpSMod && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Folded fold_constants(const Operation &operation, uint64_t a, uint64_t b) {
    const uint64_t bits = operation.operand_bits;
    const int64_t sa = sign_extend(a, operation.operand_bits);
    const int64_t sb = sign_extend(b, operation.operand_bits);
    switch (operation.op) {
    case Op::OpUConvert:
        return a;
    case Op::OpSConvert:
        return sa;
    case Op::OpSNegate:
        return -a;
    case Op::OpNot:
    case Op::OpLogicalNot:
        return ~a;
    case Op::OpIAdd:
        return a + b;
    case Op::OpISub:
        return a - b;
    case Op::OpIMul:
        return a * b;
    case Op::OpUDiv:
        return b == 0 ? Folded() : a / b;
    case Op::OpUMod:
        return b == 0 ? Folded() : a % b;
    case Op::OpSDiv:
    case Op::OpSRem:
    case Op::OpSMod:
        return fold_signed_division(operation.op, sa, sb);
    case Op::OpShiftLeftLogical:
        return b >= bits ? Folded() : a << b;
    case Op::OpShiftRightLogical:
        return b >= bits ? Folded() : a >> b;
    case Op::OpShiftRightArithmetic:
        return b >= bits ? Folded() : sa >> b;
    case Op::OpBitwiseAnd:
    case Op::OpLogicalAnd:
        return a & b;
    case Op::OpBitwiseOr:
    case Op::OpLogicalOr:
        return a | b;
    case Op::OpBitwiseXor:
        return a ^ b;
    case Op::OpIEqual:
    case Op::OpLogicalEqual:
        return a == b;
    case Op::OpINotEqual:
    case Op::OpLogicalNotEqual:
        return a != b;
    case Op::OpULessThan:
        return a < b;
    case Op::OpULessThanEqual:
        return a <= b;
    case Op::OpUGreaterThan:
        return a > b;
    case Op::OpUGreaterThanEqual:
        return a >= b;
    case Op::OpSLessThan:
        return sa < sb;
    case Op::OpSLessThanEqual:
        return sa <= sb;
    case Op::OpSGreaterThan:
        return sa > sb;
    case Op::OpSGreaterThanEqual:
        return sa >= sb;
    case Op::OpExtInst:
        return fold_extended(operation.extended, a, b, sa, sb);
    default:
        return bits < 32 ? Folded()
                         : compare_floats(operation.op, to_double(a, operation.operand_bits),
                                          to_double(b, operation.operand_bits));
    }
}

/// Whether `operand` is the result, whatever the other operand is.
bool absorbs(const Operation &operation, const LatticeValue &operand) {
    switch (operation.op) {
    case Op::OpIMul:
    case Op::OpBitwiseAnd:
    case Op::OpLogicalAnd:
        return operand.is_known() && operand.value == 0;
    case Op::OpBitwiseOr:
    case Op::OpLogicalOr:
        return operand.is_known() && operand.value == low_bits(operation.result_bits);
    default:
        return false;
    }
}

/// One operand is known, and the other has a limit. These operations are monotonic in that one, so
/// the ends of its range tell all.
LatticeValue fold_range(const Operation &operation, const LatticeValue &a, const LatticeValue &b) {
    const Op op = operation.op;
    const bool compares = op >= Op::OpUGreaterThan && op <= Op::OpSLessThanEqual;
    const bool divides = op == Op::OpUDiv || op == Op::OpSDiv || op == Op::OpShiftRightLogical ||
                         op == Op::OpShiftRightArithmetic;
    const uint64_t largest_signed = low_bits(operation.operand_bits - 1);
    if (!(compares || (divides && b.is_known())) || std::max(a.value, b.value) > largest_signed) {
        return LatticeValue::unknown();
    }
    const Folded low =
        fold_constants(operation, a.is_known() ? a.value : 0, b.is_known() ? b.value : 0);
    const Folded high = fold_constants(operation, a.value, b.value);
    if (high && divides) {
        return LatticeValue::at_most(*high, 0);
    }
    return high && low == high ? LatticeValue::known(*high) : LatticeValue::unknown();
}

}  // namespace

LatticeValue join(const LatticeValue &a, const LatticeValue &b) {
    if (!a.is_reached() || !b.is_reached()) {
        return a.is_reached() ? a : b;
    }
    const Origins origins = a.origins | b.origins;
    return a.state == b.state && a.value == b.value ? LatticeValue{a.state, a.value, origins}
                                                    : LatticeValue::unknown(origins);
}

LatticeValue fold(const Operation &operation, const LatticeValue &a, const LatticeValue &b) {
    if (absorbs(operation, a) || absorbs(operation, b)) {
        return LatticeValue::known(absorbs(operation, a) ? a.value : b.value);
    }
    if (a.is_constant() && b.is_constant()) {
        if (const Folded value = fold_constants(operation, a.value, b.value)) {
            return {a.is_known() ? b.state : a.state, *value & low_bits(operation.result_bits), 0};
        }
    } else if ((a.state == LatticeValue::State::AtMost && b.is_known()) ||
               (b.state == LatticeValue::State::AtMost && a.is_known())) {
        return fold_range(operation, a, b);
    }
    return LatticeValue::unknown();
}

uint64_t low_bits(int bits) {
    return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
}

int64_t sign_extend(uint64_t value, int bits) {
    return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

}  // namespace lanewise::auditing
