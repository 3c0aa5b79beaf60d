#include "fuzz/random_expression.h"

#include <algorithm>

namespace lanewise::test {
namespace {

bool may_overflow(Type type) {
    return type.is_int() && type.bits() >= 32;
}

Term in_range(const Term &term) {
    return TERM(clamp(_1, -256, 256), term);
}

class ExpressionMaker {
public:
    ExpressionMaker(Choices &choices, const Vocabulary &vocabulary)
        : choices_(choices), vocabulary_(vocabulary) {}

    Term make(Type type, int depth) {
        const Choices::Part part(choices_);
        switch (depth == 0 ? 0 : choices_.below(16)) {
        case 0:
        case 1:
            return choices_.one_in(6) ? constant(type) : convert(type, vocabulary_.leaf());
        case 2:
        case 3:
            return convert(type, make(any_type(), depth - 1));
        case 4:
        case 5: {
            const Term condition = make(Bool(), depth - 1);
            const auto [a, b] = two(type, depth - 1);
            return TERM(select(_1, _2, _3), condition, a, b);
        }
        case 6:
            return rare(type, depth - 1);
        default:
            return type.is_bool()    ? boolean(depth - 1)
                   : type.is_float() ? floating(type, depth - 1)
                                     : integer(type, depth - 1);
        }
    }

private:
    Type any_type() { return choices_.among(vocabulary_.types); }

    bool has(Type type) const {
        return std::count(vocabulary_.types.begin(), vocabulary_.types.end(), type) > 0;
    }

    /// Arguments are evaluated in no fixed order, so no call has two that make choices.
    std::pair<Term, Term> two(Type type, int depth) {
        Term first = make(type, depth);
        return {std::move(first), choices_.one_in(5) ? constant(type) : make(type, depth)};
    }

    Term constant(Type type) {
        if (type.is_float()) {
            return TERM(make_const(_1, _2 / 4.0), type, choices_.between(-12, 12));
        }
        if (type.is_bool()) {
            return TERM(make_bool(_1), choices_.one_in(2));
        }
        const uint64_t top = uint64_t{1} << (type.bits() - 1);
        const auto bits = choices_.among<uint64_t>(
            {1, 0, 2, 3, 7, 8, 100, 255, top - 1, top + 1, 2 * top - 1, 2 * top - 5});
        return TERM(make_const(_1, _2), type, bits);
    }

    Term rare(Type type, int depth) {
        const auto [a, b] = two(type, depth);
        if (choices_.one_in(2)) {
            return TERM(require(_1, _2), vocabulary_.truth(), a);
        }
        return TERM(mux(_1 % 3, {_2, _3, _2}), make(Int(32), 0), a, b);
    }

    Term boolean(int depth) {
        const auto [a, b] = two(any_type(), depth);
        const int operation = choices_.below(4);
        if (a.value.type().is_bool()) {
            return operation == 0   ? TERM(_1 && _2, a, b)
                   : operation == 1 ? TERM(_1 || !_2, a, b)
                   : operation == 2 ? TERM(_1 ^ _2, a, b)
                                    : TERM(_1 == _2, a, b);
        }
        return operation == 0   ? TERM(_1 < _2, a, b)
               : operation == 1 ? TERM(_1 >= _2, a, b)
               : operation == 2 ? TERM(_1 != _2, a, b)
                                : TERM(_1 == _2, a, b);
    }

    Term floating(Type type, int depth) {
        const auto [a, b] = two(type, depth);
        switch (choices_.below(11)) {
        case 0:
            return in_range(TERM(_1 + _2, a, b));
        case 1:
            return in_range(TERM(_1 - _2, a, b));
        case 2:
            return in_range(TERM(floor(_1) * _2, a, b));
        case 3:
            return TERM(min(_1, -_2), a, b);
        case 4:
            return TERM(max(abs(_1), _2), a, b);
        case 5:
            return TERM(round(_1 / 2), a);
        case 6:
            return in_range(TERM(ceil(_1) - trunc(_2), a, b));
        case 7:
            return in_range(TERM(absd(_1, _2), a, b));
        case 8:
            return TERM(_1 % 4, a);
        case 9:
            return TERM(lerp(floor(_1), floor(_2), cast(_3, 0.25f)), a, b, type);
        default:
            return TERM(cast(_1, cast(BFloat(16), cast(Float(32), _2))), type, a);
        }
    }

    Term integer(Type type, int depth) {
        switch (choices_.below(6)) {
        case 0:
        case 1:
            return arithmetic(type, depth);
        case 2:
            return bitwise(type, depth);
        case 3:
            return fixed_point(type, depth);
        case 4:
            return has(type.narrow()) && type.bits() > 8 ? widening(type, depth)
                                                         : narrowing(type, depth);
        default:
            return narrowing(type, depth);
        }
    }

    Term arithmetic(Type type, int depth) {
        const auto [a, b] = two(type, depth);
        switch (choices_.below(10)) {
        case 0:
            return TERM(_1 + _2, tame(a), tame(b));
        case 1:
            return TERM(_1 - _2, tame(a), tame(b));
        case 2:
            return TERM(_1 * _2, tame(a), tame(b));
        case 3:
            return TERM(min(_1, _2), a, b);
        case 4:
            return TERM(max(_1, _2), a, b);
        case 5:
            return TERM(_1 / _2, may_overflow(type) ? TERM(_1 | 1, a) : a, divisor(b));
        case 6:
            return TERM(_1 % _2, a, divisor(b));
        case 7:
            return convert(type, TERM(absd(_1, _2), a, b));
        case 8:
            return convert(type, type.is_int() ? TERM(abs(_1), a) : a);
        default:
            return TERM(div_round_to_zero(_1 | 1, _2 | 1), a, divisor(b));
        }
    }

    /// Noise divided by noise is nearly always 0 or 1.
    Term divisor(const Term &term) {
        const int bits = term.value.type().bits();
        return is_const(term.value) ? term : TERM(_1 >> _2, term, bits - choices_.among({3, 7}));
    }

    /// From zero to `limit - 1`, a power of two, in an unsigned type as wide as `type`.
    Term amount(Type type, int limit, int depth) {
        const Type bits = UInt(type.bits());
        return choices_.one_in(2) ? TERM(_1 % _2, make(bits, depth), limit)
                                  : TERM(make_const(_1, _2), bits, choices_.below(limit));
    }

    Term bitwise(Type type, int depth) {
        const Term a = make(type, depth);
        const int left_limit = may_overflow(type) ? type.bits() / 2 : type.bits();
        switch (choices_.below(9)) {
        case 0:
            return TERM(_1 ^ _2, a, make(type, depth));
        case 1:
            return TERM(_1 & ~_2, a, make(type, depth));
        case 2:
            return TERM(_1 | _2, a, make(type, depth));
        case 3:
            return TERM(_1 >> _2, a, amount(type, type.bits(), depth));
        case 4:
            return TERM(_1 << _2, tame(a), amount(type, left_limit, depth));
        case 5: {
            const Term by = convert(Int(type.bits()),
                                    TERM(_1 % _2, make(type, depth), choices_.among({7, 15})));
            return choices_.one_in(2) ? TERM(_1 << (_2 - 7), tame(a), by)
                                      : TERM(_1 >> (_2 - 3), tame(a), by);
        }
        case 6:
            return TERM(popcount(_1), a);
        case 7:
            return TERM(count_leading_zeros(_1), a);
        default:
            return TERM(count_trailing_zeros(_1), a);
        }
    }

    Term fixed_point(Type type, int depth) {
        const auto [a, b] = two(type, depth);
        // The CPU has no type twice as wide as 64 bits.
        switch (choices_.below(type.bits() == 64 ? 6 : 9)) {
        case 0:
            return TERM(saturating_add(_1, _2), a, b);
        case 1:
            return TERM(saturating_sub(_1, _2), a, b);
        case 2:
            return TERM(halving_add(_1, _2), a, b);
        case 3:
            return TERM(rounding_halving_add(_1, _2), a, b);
        case 4:
            return TERM(halving_sub(_1, _2), a, b);
        case 5:
            return TERM(rounding_shift_right(_1, _2), a, amount(type, type.bits(), 0));
        case 6:
            return TERM(mul_shift_right(_1, _2, _3), a, b, type.bits() - choices_.below(4));
        case 7:
            return TERM(rounding_mul_shift_right(_1, _2, _3), a, b,
                        type.bits() - choices_.below(4));
        default:
            // The CPU gets an int32 lerp wrong if an end comes straight from a negative float.
            return TERM(lerp(_1 ^ 1, _2 ^ 1, _3), a, b, make(UInt(choices_.among({8, 16})), depth));
        }
    }

    Term widening(Type type, int depth) {
        const Type half = type.narrow();
        const auto [a, b] = two(half, depth);
        switch (choices_.below(6)) {
        case 0:
            return TERM(widening_add(_1, _2), a, b);
        case 1:
            return TERM(widening_mul(_1, _2), a, b);
        case 2:
            return convert(type, TERM(widening_sub(_1, _2), a, b));
        case 3:
            return TERM(widen_right_add(_1, _2), tame(make(type, depth)), a);
        case 4:
            return TERM(widening_shift_left(_1, _2), a, amount(half, half.bits(), 0));
        default:
            return convert(type, TERM(concat_bits({_1, _2}), a, b));
        }
    }

    Term narrowing(Type type, int depth) {
        const Term a = make(any_type(), depth);
        const Type from = a.value.type();
        if (from.is_bool()) {
            return convert(type, a);
        }
        if (!choices_.one_in(2)) {
            return TERM(saturating_cast(_1, _2), type, a);
        }
        if (from.is_float()) {
            // Here alone floats round, and contraction would show in the low bits.
            const Term rounded =
                TERM(strict_float(_1 * 0.3f + (_2 + 0.001f)), a, make(from, depth));
            return convert(type, TERM(reinterpret(_1, _2), UInt(from.bits()), rounded));
        }
        if (from.bits() <= type.bits()) {
            return convert(type, a);
        }
        const Term piece = make(Int(32), 0);
        return convert(type, TERM(extract_bits(_1, _2, _3 % _4 * _5), UInt(type.bits()), a, piece,
                                  from.bits() / type.bits(), type.bits()));
    }

    Choices &choices_;
    const Vocabulary &vocabulary_;
};

}  // namespace

Term random_expression(Choices &choices, const Vocabulary &vocabulary, Type type, int depth) {
    return ExpressionMaker(choices, vocabulary).make(type, depth);
}

Term convert(Type type, const Term &term) {
    const Type from = term.value.type();
    if (from == type) {
        return term;
    }
    if (type.is_bool()) {
        return from.is_float() ? TERM(_1 > 0, term) : TERM((_1 & 2) != 0, term);
    }
    if (from.is_float() && !type.is_float()) {
        return TERM(cast(_1, clamp(_2 * 32, _3, 127)), type, term, type.is_int() ? -128 : 0);
    }
    if (type.is_float() && !from.is_float() && from.bits() > 8) {
        return TERM(cast(_1, _2 % 256), type, term);
    }
    if (may_overflow(type) && !type.can_represent(from)) {
        return TERM(reinterpret(_1, cast(_2, _3)), type, UInt(type.bits()), term);
    }
    return TERM(cast(_1, _2), type, term);
}

Term tame(const Term &term) {
    const Type type = term.value.type();
    if (!may_overflow(type)) {
        return term;
    }
    // The low bits, which small values and large ones both have.
    return TERM(cast(_1, cast(_2, _3)), type, Int(16), term);
}

}  // namespace lanewise::test
