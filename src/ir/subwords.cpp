#include "ir/subwords.h"

#include "ir/bindings.h"
#include "ir/nodes.h"

namespace lanewise {

Field Field::in_packed_words(Type element, const Expr &index, Bindings &lets) {
    const int per_word = 32 / element.bits();
    const Expr position = lets.bind(index, "element");
    const Expr within = Cast::make(UInt(32), position) & make_const(UInt(32), per_word - 1);
    return {element, UInt(32), lets.bind(divided_by(position, per_word), "word"),
            lets.bind(within * make_const(UInt(32), element.bits()), "shift")};
}

Expr Field::extract(const Expr &from) const {
    return as_bits_of(
        element, shift.defined() ? Cast::make(element.with_code(Type::UInt), from >> shift) : from);
}

Expr Field::insert(const Expr &into, const Expr &value) const {
    if (!shift.defined()) {
        return as_bits_of(word, value);
    }
    const Expr mask = make_const(UInt(32), (1U << element.bits()) - 1);
    return (into & ~(mask << shift)) | (zero_extended_bits(value) << shift);
}

CompareAndSwapLoop Field::swap_word(const CompareAndSwapLoop &loop) const {
    CompareAndSwapLoop whole{
        loop.func, fresh_name("found"), make_load(loop.load(), word, index), {}, {}};
    const Expr found = Variable::make(word, whole.old_name);
    whole.lets.append({loop.old_name, extract(found)});
    for (const Bindings::Binding &let : loop.lets.list()) {
        whole.lets.append(let);
    }
    whole.desired = insert(found, loop.desired);
    return whole;
}

Expr as_bits_of(Type type, const Expr &value) {
    const Type from = value.type();
    if (from == type) {
        return value;
    }
    const bool same_size = from.bits() * from.lanes() == type.bits() * type.lanes();
    return same_size ? Reinterpret::make(type, value) : Cast::make(type, value);
}

Expr zero_extended_bits(const Expr &value) {
    return Cast::make(UInt(32), as_bits_of(value.type().with_code(Type::UInt), value));
}

Expr divided_by(const Expr &index, int size) {
    if (const std::optional<int64_t> constant = as_const_int(index)) {
        return static_cast<int>(*constant & -size) / size;
    }
    return size == 1 ? index : index >> make_const(UInt(32), ctz64(size));
}

}  // namespace lanewise
