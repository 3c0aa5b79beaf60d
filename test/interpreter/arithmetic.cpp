#include "interpreter/arithmetic.h"

#include "interpreter/fault.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <string_view>
#include <unordered_map>

namespace lanewise::test {
namespace {

/// Holds any sum or signed product of 64-bit integers.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Wide to_wide(Type type, uint64_t bits) {
    return type.is_int() ? Wide{to_int(type, bits)} : Wide{bits};
}

Wide wrapping_product(Wide a, Wide b) {
    return static_cast<Wide>(static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b));
}

Wide highest(Type type) {
    return (Wide{1} << (type.bits() - type.is_int())) - 1;
}

Wide lowest(Type type) {
    return type.is_int() ? -highest(type) - 1 : 0;
}

Wide saturate(Type type, Wide number) {
    return std::clamp(number, lowest(type), highest(type));
}

Wide euclidean_mod(Wide a, Wide b) {
    const Wide remainder = a % b;
    return remainder < 0 ? remainder + (b < 0 ? -b : b) : remainder;
}

/// Shifts left, or right by a negative amount.
Wide shift(Wide a, Wide amount) {
    const int distance = static_cast<int>(std::clamp<Wide>(amount, -127, 127));
    return distance < 0 ? a >> -distance
                        : static_cast<Wide>(static_cast<UnsignedWide>(a) << distance);
}

Wide rounding_shift(Wide a, Wide amount) {
    return shift(a, amount) + (amount < 0 ? shift(a, amount + 1) & 1 : 0);
}

Wide nonzero(Wide divisor) {
    if (divisor == 0) {
        throw Fault(Fault::Invalid, "a truncating division by zero");
    }
    return divisor;
}

template <typename T>
uint64_t compare(IRNodeType op, T a, T b) {
    switch (op) {
    case IRNodeType::EQ:
        return a == b;
    case IRNodeType::NE:
        return a != b;
    case IRNodeType::LT:
        return a < b;
    case IRNodeType::LE:
        return a <= b;
    case IRNodeType::GT:
        return a > b;
    case IRNodeType::GE:
        return a >= b;
    default:
        throw Fault(Fault::Invalid, "an operation that its type doesn't have");
    }
}

// A double is so much wider than the other floats that rounding twice does no harm here.
uint64_t apply_to_floats(IRNodeType op, Type type, uint64_t a_bits, uint64_t b_bits) {
    const double a = to_float(type, a_bits);
    const double b = to_float(type, b_bits);
    const auto rounded = [&](double x) { return to_float(type, from_float(type, x)); };
    switch (op) {
    case IRNodeType::Add:
        return from_float(type, a + b);
    case IRNodeType::Sub:
        return from_float(type, a - b);
    case IRNodeType::Mul:
        return from_float(type, a * b);
    case IRNodeType::Div:
        return from_float(type, a / b);
    case IRNodeType::Mod:
        return from_float(type, a - rounded(b * std::floor(rounded(a / b))));
    case IRNodeType::Min:
        return a < b ? a_bits : b_bits;
    case IRNodeType::Max:
        return a > b ? a_bits : b_bits;
    default:
        return compare(op, a, b);
    }
}

Wide apply_to_integers(IRNodeType op, Wide a, Wide b) {
    switch (op) {
    case IRNodeType::Add:
        return a + b;
    case IRNodeType::Sub:
        return a - b;
    case IRNodeType::Mul:
        return wrapping_product(a, b);
    case IRNodeType::Div:
        return b == 0 ? 0 : (a - euclidean_mod(a, b)) / b;
    case IRNodeType::Mod:
        return b == 0 ? 0 : euclidean_mod(a, b);
    case IRNodeType::Min:
        return std::min(a, b);
    case IRNodeType::Max:
        return std::max(a, b);
    case IRNodeType::And:
        return a & b;
    case IRNodeType::Or:
        return a | b;
    default:
        return compare(op, a, b);
    }
}

/// The operands of an integer intrinsic as numbers, and the type of its result.
struct Integers {
    Type type;
    Wide a, b, c;
};

Wide multiply_and_shift(const Integers &x, Wide amount, bool round) {
    const int distance = static_cast<int>(std::clamp<Wide>(amount, 0, 127));
    const Wide product = wrapping_product(x.a, x.b);
    const Wide half = round && distance > 0 ? (product >> (distance - 1)) & 1 : 0;
    if (x.type.is_int()) {
        return saturate(x.type, (product >> distance) + half);
    }
    const UnsignedWide result = (static_cast<UnsignedWide>(product) >> distance) + half;
    return static_cast<Wide>(std::min<UnsignedWide>(result, highest(x.type)));
}

Wide count_zeros(const Integers &x, bool leading) {
    int count = 0;
    while (count < x.type.bits() && !((x.a >> (leading ? x.type.bits() - 1 - count : count)) & 1)) {
        count++;
    }
    return count;
}

using IntegerFunction = Wide (*)(const Integers &);

IntegerFunction integer_function(std::string_view name) {
    using X = const Integers &;
    static const std::unordered_map<std::string_view, IntegerFunction> functions = {
        {"abs", [](X x) { return x.a < 0 ? -x.a : x.a; }},
        {"absd", [](X x) { return x.a < x.b ? x.b - x.a : x.a - x.b; }},
        {"bitwise_and", [](X x) { return x.a & x.b; }},
        {"bitwise_not", [](X x) { return ~x.a; }},
        {"bitwise_or", [](X x) { return x.a | x.b; }},
        {"bitwise_xor", [](X x) { return x.a ^ x.b; }},
        {"count_leading_zeros", [](X x) { return count_zeros(x, true); }},
        {"count_trailing_zeros", [](X x) { return count_zeros(x, false); }},
        {"div_round_to_zero", [](X x) { return x.a / nonzero(x.b); }},
        {"halving_add", [](X x) { return (x.a + x.b) >> 1; }},
        {"halving_sub", [](X x) { return (x.a - x.b) >> 1; }},
        {"lanewise_multiply_high", [](X x) { return multiply_and_shift(x, x.type.bits(), false); }},
        {"mod_round_to_zero", [](X x) { return x.a % nonzero(x.b); }},
        {"mul_shift_right", [](X x) { return multiply_and_shift(x, x.c, false); }},
        {"popcount",
         [](X x) {
             return Wide{std::bitset<64>(wrap(x.type, static_cast<uint64_t>(x.a))).count()};
         }},
        {"rounding_halving_add", [](X x) { return (x.a + x.b + 1) >> 1; }},
        {"rounding_mul_shift_right", [](X x) { return multiply_and_shift(x, x.c, true); }},
        {"rounding_shift_left", [](X x) { return rounding_shift(x.a, x.b); }},
        {"rounding_shift_right", [](X x) { return rounding_shift(x.a, -x.b); }},
        {"saturating_add", [](X x) { return saturate(x.type, x.a + x.b); }},
        {"saturating_cast", [](X x) { return saturate(x.type, x.a); }},
        {"saturating_sub", [](X x) { return saturate(x.type, x.a - x.b); }},
        {"shift_left", [](X x) { return shift(x.a, x.b); }},
        {"shift_right", [](X x) { return shift(x.a, -x.b); }},
        {"sorted_avg", [](X x) { return (x.a + x.b) >> 1; }},
        {"widen_right_add", [](X x) { return x.a + x.b; }},
        {"widen_right_mul", [](X x) { return wrapping_product(x.a, x.b); }},
        {"widen_right_sub", [](X x) { return x.a - x.b; }},
        {"widening_add", [](X x) { return x.a + x.b; }},
        {"widening_mul", [](X x) { return x.a * x.b; }},
        {"widening_shift_left", [](X x) { return shift(x.a, x.b); }},
        {"widening_shift_right", [](X x) { return shift(x.a, -x.b); }},
        {"widening_sub", [](X x) { return x.a - x.b; }},
    };
    const auto found = functions.find(name);
    return found == functions.end() ? nullptr : found->second;
}

struct Floats {
    double a, b, c;
};

using FloatFunction = double (*)(const Floats &);

FloatFunction float_function(std::string_view name) {
    using X = const Floats &;
    static const std::unordered_map<std::string_view, FloatFunction> functions = {
        {"abs", [](X x) { return std::abs(x.a); }},
        {"absd", [](X x) { return std::abs(x.a - x.b); }},
        {"ceil", [](X x) { return std::ceil(x.a); }},
        {"cos", [](X x) { return std::cos(x.a); }},
        {"exp", [](X x) { return std::exp(x.a); }},
        {"exp2", [](X x) { return std::exp2(x.a); }},
        {"fast_inverse", [](X x) { return 1 / x.a; }},
        {"fast_inverse_sqrt", [](X x) { return 1 / std::sqrt(x.a); }},
        {"floor", [](X x) { return std::floor(x.a); }},
        {"lanewise_negate", [](X x) { return -x.a; }},
        {"fma", [](X x) { return std::fma(x.a, x.b, x.c); }},
        {"is_finite", [](X x) -> double { return std::isfinite(x.a); }},
        {"is_inf", [](X x) -> double { return std::isinf(x.a); }},
        {"is_nan", [](X x) -> double { return std::isnan(x.a); }},
        {"log", [](X x) { return std::log(x.a); }},
        {"log2", [](X x) { return std::log2(x.a); }},
        {"pow", [](X x) { return std::pow(x.a, x.b); }},
        {"round", [](X x) { return std::nearbyint(x.a); }},
        {"saturating_cast", [](X x) { return x.a; }},
        {"sin", [](X x) { return std::sin(x.a); }},
        {"sqrt", [](X x) { return std::sqrt(x.a); }},
        {"strict_add", [](X x) { return x.a + x.b; }},
        {"strict_div", [](X x) { return x.a / x.b; }},
        {"strict_eq", [](X x) -> double { return x.a == x.b; }},
        {"strict_le", [](X x) -> double { return x.a <= x.b; }},
        {"strict_lt", [](X x) -> double { return x.a < x.b; }},
        {"strict_max", [](X x) { return x.a > x.b ? x.a : x.b; }},
        {"strict_min", [](X x) { return x.a < x.b ? x.a : x.b; }},
        {"strict_mul", [](X x) { return x.a * x.b; }},
        {"strict_sub", [](X x) { return x.a - x.b; }},
        {"trunc", [](X x) { return std::trunc(x.a); }},
        {"widening_add", [](X x) { return x.a + x.b; }},
        {"widening_mul", [](X x) { return x.a * x.b; }},
        {"widening_sub", [](X x) { return x.a - x.b; }},
    };
    const auto found = functions.find(name.substr(0, name.rfind("_f")));
    return found == functions.end() ? nullptr : found->second;
}

/// Halide leaves a conversion that is out of range undefined. Here it saturates.
uint64_t convert_float(Type to, double number) {
    if (to.is_float()) {
        return from_float(to, number);
    }
    const double bounded = std::isnan(number) ? 0 : std::clamp(number, -0x1p65, 0x1p65);
    const Type range = to.is_bool() ? UInt(8) : to;
    return wrap(to, static_cast<uint64_t>(saturate(range, static_cast<Wide>(bounded))));
}

}  // namespace

uint64_t apply_binary(IRNodeType op, Type type, uint64_t a, uint64_t b) {
    if (type.is_float()) {
        return apply_to_floats(op, type, a, b);
    }
    const Wide result = apply_to_integers(op, to_wide(type, a), to_wide(type, b));
    return wrap(type, static_cast<uint64_t>(result));
}

uint64_t apply_cast(Type to, Type from, uint64_t bits) {
    if (from.is_float()) {
        return convert_float(to, to_float(from, bits));
    }
    const Wide number = to_wide(from, bits);
    if (to.is_float()) {
        return from_float(to, to.bits() == 64 ? static_cast<double>(number)
                                              : static_cast<float>(number));
    }
    return wrap(to, static_cast<uint64_t>(number));
}

LaneFunction lane_function(const Call *call) {
    if (call->args.empty() || call->args.size() > LaneOperands().size()) {
        return nullptr;
    }
    const auto type = [call](size_t i) {
        return call->args[std::min(i, call->args.size() - 1)].type();
    };
    const Type result = call->type;
    const Type a = type(0);
    const Type b = type(1);
    const Type c = type(2);
    if (a.is_float()) {
        if (const FloatFunction f = float_function(call->name)) {
            return [=](const LaneOperands &x) {
                return convert_float(result,
                                     f({to_float(a, x[0]), to_float(b, x[1]), to_float(c, x[2])}));
            };
        }
    } else if (const IntegerFunction f = integer_function(call->name); f && !result.is_float()) {
        return [=](const LaneOperands &x) {
            const Wide number = f({result, to_wide(a, x[0]), to_wide(b, x[1]), to_wide(c, x[2])});
            return wrap(result, static_cast<uint64_t>(number));
        };
    }
    return nullptr;
}

}  // namespace lanewise::test
