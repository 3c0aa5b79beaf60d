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
    if (is_narrow(from)) {
        return source.as(UInt(32, from.lanes()));
    }
    return {reinterpret_if_other(UInt(32, from.lanes() * from.bits() / 32), source.value)};
}

Widened from_fields(const Widened &fields, Type to) {
    if (is_narrow(to)) {
        return fields.as(register_type(to));
    }
    return {reinterpret_if_other(to, fields.value)};
}

}  // namespace

bool is_narrow(Type type) {
    return type.is_int_or_uint() && (type.bits() == 8 || type.bits() == 16);
}

Type register_type(Type type) {
    return is_narrow(type) ? type.with_bits(32) : type;
}

Widened::Widened(Expr value, const ConstantInterval &bounds) : value(std::move(value)) {
    const Type type = this->value.type();
    if (type.is_int_or_uint() && type.bits() == 32) {
        range = fits(bounds, type) ? bounds : ConstantInterval::bounds_of_type(type);
    }
}

Widened Widened::exact(Type original) const {
    if (!is_narrow(original) || fits(range, original)) {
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

Widened reinterpret_widened(const Widened &source, Type from, Type to) {
    const int from_bits = std::min(from.bits(), 32), to_bits = std::min(to.bits(), 32);
    Widened fields = to_fields(source, from);
    if (from_bits < to_bits) {
        const Expr clean = fields.exact(UInt(from_bits)).value;
        fields = {pack_fields(clean, from_bits, to_bits / from_bits),
                  ConstantInterval::bounds_of_type(UInt(to_bits))};
    } else if (from_bits > to_bits) {
        fields = {unpack_fields(fields.value, to_bits, from_bits / to_bits)};
    }
    return from_fields(fields, to);
}

}  // namespace lanewise
