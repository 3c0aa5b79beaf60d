#include "narrow/widened.h"

#include "ir/reinterpret.h"

#include <algorithm>

namespace lanewise {
namespace {

bool fits(const ConstantInterval &range, Type type) {
    const ConstantInterval limits = ConstantInterval::bounds_of_type(type);
    return range.is_bounded() && range.min >= limits.min && range.max <= limits.max;
}

Expr reinterpret_if_other(Type type, const Expr &e) {
    return e.type() == type ? e : Reinterpret::make(type, e);
}

/// The bits of `source` as uint32 lanes: a lane for each narrow element, or the words of wide ones.
Widened to_fields(const Widened &source, Type from) {
    if (from.is_float() && from.bits() == 16) {
        // By way of pairs, so that it takes no 16-bit integer.
        const Expr pairs = Shuffle::make_interleave({source.value, make_zero(from)});
        return {Reinterpret::make(UInt(32, from.lanes()), pairs), {0, 0xffff}};
    }
    if (from.bits() < 32) {
        return source.as(UInt(32, from.lanes()));
    }
    return {reinterpret_if_other(UInt(32, from.lanes() * from.bits() / 32), source.value)};
}

Widened from_fields(const Widened &fields, Type to, Registers registers) {
    if (to.is_float() && to.bits() == 16) {
        const Expr pairs = Reinterpret::make(to.with_lanes(2 * to.lanes()), fields.value);
        return {Shuffle::make_slice(pairs, 0, 2, to.lanes())};
    }
    if (to.bits() < 32) {
        return fields.as(registers.type_for(to));
    }
    return {reinterpret_if_other(to, fields.value)};
}

}  // namespace

Widened::Widened(Expr value, const ConstantInterval &bounds) : value(std::move(value)) {
    const Type type = this->value.type();
    if (type.is_int_or_uint() && (type.bits() == 16 || type.bits() == 32)) {
        range = fits(bounds, type) ? bounds : ConstantInterval::bounds_of_type(type);
    }
}

Widened Widened::exact(Type original) const {
    if (value.type().bits() == original.bits() || fits(range, original)) {
        return *this;
    }
    const ConstantInterval limits = ConstantInterval::bounds_of_type(original);
    if (original.is_uint()) {
        return {value & make_const(value.type(), limits.max), limits};
    }
    const Expr spare_bits = make_const(value.type().with_code(Type::UInt), 32 - original.bits());
    return {(value << spare_bits) >> spare_bits, limits};
}

Widened Widened::as(Type type) const {
    return value.type() == type ? *this : Widened(Cast::make(type, value), range);
}

Widened reinterpret_widened(const Widened &source, Type from, Type to, Registers registers) {
    const int from_bits = std::min(from.bits(), 32), to_bits = std::min(to.bits(), 32);
    Widened fields = to_fields(source, from);
    if (from_bits < to_bits) {
        const Expr clean = fields.exact(UInt(from_bits)).value;
        fields = {pack_fields(clean, from_bits, to_bits / from_bits),
                  ConstantInterval::bounds_of_type(UInt(to_bits))};
    } else if (from_bits > to_bits) {
        fields = {unpack_fields(fields.value, to_bits, from_bits / to_bits)};
    }
    return from_fields(fields, to, registers);
}

}  // namespace lanewise
