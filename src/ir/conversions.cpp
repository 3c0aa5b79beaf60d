#include "ir/conversions.h"

namespace lanewise {
namespace {

Expr every_nth_lane(const Expr &value, int first, int step) {
    return Shuffle::make_slice(value, first, step, value.type().lanes() / step);
}

Expr word_of(const Expr &value, int which) {
    return every_nth_lane(reinterpret(UInt(32, 2 * value.type().lanes()), value), which, 2);
}

Expr pack_bools(Type type, const Expr &bools) {
    if (type.bits() == 64) {
        return reinterpret(type, pack_bools(UInt(32, 2 * type.lanes()), bools));
    }
    const Type word = type.with_code(Type::UInt);
    Expr packed = make_zero(word);
    for (int bit = 0; bit < type.bits(); bit++) {
        packed = packed | select(every_nth_lane(bools, bit, type.bits()),
                                 make_const(word, uint64_t{1} << bit), make_zero(word));
    }
    return reinterpret_as(type, packed);
}

Expr unpack_bools(const Expr &value) {
    const Type type = value.type();
    if (type.bits() == 64) {
        return unpack_bools(reinterpret(UInt(32, 2 * type.lanes()), value));
    }
    const Expr packed = as_unsigned(value);
    std::vector<Expr> bits;
    bits.reserve(type.bits());
    for (int bit = 0; bit < type.bits(); bit++) {
        bits.push_back(convert(Bool(), packed >> bit));
    }
    return Shuffle::make_interleave(bits);
}

}  // namespace

Expr convert(Type type, const Expr &value) {
    const Type from = value.type();
    const Type to = type.with_lanes(from.lanes());
    if (from == to) {
        return value;
    }
    if (from.is_bool()) {
        return select(value, make_one(to), make_zero(to));
    }
    if (from.is_float() && !to.is_float() && to.bits() < 32) {
        return convert(to, Cast::make(Int(32, to.lanes()), value));
    }
    if (to.is_bool()) {
        // The CPU keeps the lowest bit, as for any other narrowing.
        return (value & make_one(from)) != make_zero(from);
    }
    return cast(to, value);
}

Expr convert_wrapping(Type type, const Expr &value) {
    if (!value.type().is_float() || !type.is_uint() || type.bits() < 32) {
        return convert(type, value);
    }
    const Expr size = convert(type, abs(value));
    return select(value < 0, make_zero(size.type()) - size, size);
}

Expr reinterpret_as(Type type, const Expr &value) {
    if (type == value.type()) {
        return value;
    }
    if (value.type().is_bool()) {
        return pack_bools(type, value);
    }
    return type.is_bool() ? unpack_bools(value) : reinterpret(type, value);
}

Expr as_unsigned(const Expr &value) {
    const Type type = value.type().with_code(Type::UInt);
    return value.type().is_float() ? reinterpret(type, value) : convert(type, value);
}

Expr promote(const Expr &value) {
    return value.type().bits() < 32 ? convert(Int(32), value) : value;
}

Expr constant_like(const Expr &model, int64_t value) {
    return make_const(model.type(), value);
}

Expr low_word(const Expr &value) {
    return word_of(value, 0);
}

Expr high_word(const Expr &value) {
    return word_of(value, 1);
}

Expr join_words(Type type, const Expr &high, const Expr &low) {
    return reinterpret(type, Shuffle::make_interleave({low, high}));
}

}  // namespace lanewise
