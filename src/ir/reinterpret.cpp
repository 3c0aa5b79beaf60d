#include "ir/reinterpret.h"

#include "ir/bindings.h"

namespace lanewise {

Expr unpack_fields(const Expr &words, int bits, int count) {
    const Type type = words.type();
    Bindings lets;
    const Expr bound = lets.bind(words);
    std::vector<Expr> fields{bound};
    for (int i = 1; i < count; i++) {
        fields.push_back(bound >> make_const(type, i * bits));
    }
    return lets.wrap(Shuffle::make_interleave(fields));
}

Expr pack_fields(const Expr &fields, int bits, int count) {
    const Type type = fields.type().with_lanes(fields.type().lanes() / count);
    Bindings lets;
    const Expr bound = lets.bind(fields);
    Expr words = Shuffle::make_slice(bound, 0, count, type.lanes());
    for (int i = 1; i < count; i++) {
        const Expr field = Shuffle::make_slice(bound, i, count, type.lanes());
        words = words | (field << make_const(type, i * bits));
    }
    return lets.wrap(words);
}

Expr expand_reinterpret(const Reinterpret *op) {
    const Type from = op->value.type(), to = op->type;
    const Expr bits = reinterpret(from.with_code(Type::UInt), op->value);
    if (from.bits() < to.bits()) {
        const Expr fields = Cast::make(UInt(to.bits(), from.lanes()), bits);
        return reinterpret(to, pack_fields(fields, from.bits(), to.bits() / from.bits()));
    }
    const Expr fields = unpack_fields(bits, to.bits(), from.bits() / to.bits());
    if (to.is_bool()) {
        return (fields & make_one(fields.type())) != make_zero(fields.type());
    }
    return reinterpret(to, Cast::make(to.with_code(Type::UInt), fields));
}

}  // namespace lanewise
