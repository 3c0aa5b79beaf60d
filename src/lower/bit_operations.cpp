#include "lower/bit_operations.h"

#include "ir/conversions.h"
#include "ir/expressions.h"
#include "lower/integer_division.h"

namespace lanewise {
namespace {

/// How far to shift: an unsigned value, and bounds on it that hold wherever the result is used.
struct Distance {
    Expr value;
    ConstantInterval range;
};

Distance make_distance(const Expr &value, const ConstantInterval &range) {
    return {range.is_single_point() ? constant_like(value, range.min) : value, range};
}

Expr plain_shift(const Expr &a, Direction direction, const Distance &distance) {
    const int bits = a.type().bits();
    const auto by = [&](const Expr &amount) {
        return direction == Direction::Left ? a << convert(UInt(bits), amount)
                                            : a >> convert(UInt(bits), amount);
    };
    if (distance.range.is_single_point(0)) {
        return a;
    }
    if (distance.range < bits) {
        return by(distance.value);
    }
    if (direction == Direction::Right && a.type().is_int()) {
        return distance.range >= bits ? a >> (bits - 1) : by(min(distance.value, bits - 1));
    }
    const Expr zero = make_zero(a.type());
    return distance.range >= bits
               ? zero
               : select(distance.value < bits, by(distance.value & (bits - 1)), zero);
}

Expr round_off(const Expr &a, const Distance &distance, const Ranges &ranges) {
    const Expr wide = promote(a);
    if (distance.range < wide.type().bits() - 1) {
        const int64_t largest_half = (int64_t{1} << distance.range.max) / 2;
        const ConstantInterval sum = ranges.of(a) + largest_half;
        if (sum.is_bounded() && wide.type().can_represent(sum)) {
            const Expr half =
                distance.range.is_single_point()
                    ? constant_like(wide, largest_half)
                    : plain_shift(make_one(wide.type()), Direction::Left, distance) >> 1;
            return convert(a.type(), plain_shift(wide + half, Direction::Right, distance));
        }
    }
    // Adding the half first could overflow, so the last bit to go is added afterwards.
    const Distance one_less = make_distance(distance.value - 1, max(distance.range - 1, 0));
    const bool can_be_zero = distance.range.contains(0);
    const Expr almost =
        plain_shift(a, Direction::Right,
                    can_be_zero ? Distance{max(distance.value, 1) - 1, one_less.range} : one_less);
    const Expr rounded = (almost >> 1) + (almost & 1);
    return can_be_zero ? select(distance.value == 0, a, rounded) : rounded;
}

template <typename ShiftOneWay>
Expr shift_either_way(const Expr &a, Direction direction, const Expr &amount, const Ranges &ranges,
                      ShiftOneWay one_way) {
    const Expr value = a.type().is_bool() ? promote(a) : a;
    const Expr count =
        broadcast_to(amount.type().is_bool() ? promote(amount) : amount, a.type().lanes());
    const ConstantInterval range = ranges.of(count);
    const Distance distance = make_distance(magnitude(count, ranges), abs(range));
    const Direction opposite = direction == Direction::Left ? Direction::Right : Direction::Left;
    if (range >= 0) {
        return convert(a.type(), one_way(value, direction, distance));
    }
    if (range <= 0) {
        return convert(a.type(), one_way(value, opposite, distance));
    }
    return convert(a.type(), select(count < 0, one_way(value, opposite, distance),
                                    one_way(value, direction, distance)));
}

Expr zero_extended_word(const Expr &a) {
    return convert(UInt(32), as_unsigned(a));
}

/// The zeros at one end of a 64-bit value, given the counts for its nearer and farther words.
Expr zeros_of_two_words(Type type, const Expr &nearer, const Expr &farther) {
    return convert(type, select(nearer == 32, farther + 32, nearer));
}

}  // namespace

Expr shift(const Expr &a, Direction direction, const Expr &amount, const Ranges &ranges) {
    return shift_either_way(a, direction, amount, ranges, plain_shift);
}

Expr rounding_shift(const Expr &a, Direction direction, const Expr &amount, const Ranges &ranges) {
    return shift_either_way(a, direction, amount, ranges,
                            [&](const Expr &value, Direction way, const Distance &distance) {
                                return way == Direction::Left ? plain_shift(value, way, distance)
                                                              : round_off(value, distance, ranges);
                            });
}

Expr funnel_shift(const Expr &high, const Expr &low, const Expr &amount, const Ranges &ranges) {
    const int bits = high.type().bits();
    Expr from_high = shift(high, Direction::Left, bits - amount, ranges);
    if (ranges.of(amount) >= bits) {
        return from_high;
    }
    return from_high |
           convert(high.type(), shift(as_unsigned(low), Direction::Right, amount, ranges));
}

Expr count_ones(const Expr &a) {
    if (a.type().bits() == 64) {
        return convert(a.type(), popcount(low_word(a)) + popcount(high_word(a)));
    }
    return convert(a.type(), popcount(zero_extended_word(a)));
}

Expr leading_zeros(const Expr &a) {
    const int bits = a.type().bits();
    if (bits == 64) {
        return zeros_of_two_words(a.type(), count_leading_zeros(high_word(a)),
                                  count_leading_zeros(low_word(a)));
    }
    const Expr count = count_leading_zeros(zero_extended_word(a));
    return convert(a.type(), bits == 32 ? count : count - (32 - bits));
}

Expr trailing_zeros(const Expr &a) {
    const int bits = a.type().bits();
    if (bits == 64) {
        return zeros_of_two_words(a.type(), count_trailing_zeros(low_word(a)),
                                  count_trailing_zeros(high_word(a)));
    }
    const Expr word = zero_extended_word(a);
    return convert(a.type(), count_trailing_zeros(bits == 32 ? word : word | (1 << bits)));
}

Expr extract_bit_field(Type type, const Expr &a, const Expr &lowest_bit, const Ranges &ranges) {
    Expr shifted;
    if (a.type().bits() == 64 && type.bits() <= 32) {
        shifted = funnel_shift(high_word(a), low_word(a), convert(Int(32), lowest_bit), ranges);
    } else {
        // The CPU shifts in the wider of the two operands' types.
        const Type work = UInt(std::max(a.type().bits(), lowest_bit.type().bits()));
        shifted = shift(convert(work, as_unsigned(a)), Direction::Right, lowest_bit, ranges);
    }
    return reinterpret_as(type, convert(UInt(type.bits()), shifted));
}

Expr concatenate_bits(Type type, const std::vector<Expr> &parts) {
    // The CPU extends each part by its own signedness, so a negative part sets the bits above it.
    Expr result = convert(type, parts[0]);
    for (size_t i = 1; i < parts.size(); i++) {
        result = result | (convert(type, parts[i]) << static_cast<int>(i) * parts[i].type().bits());
    }
    return result;
}

}  // namespace lanewise
