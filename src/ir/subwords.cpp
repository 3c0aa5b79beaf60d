#include "ir/subwords.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"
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

Expr funnel_right(const Expr &high, const Expr &low, const Expr &shift) {
    // A shift by 32 would be undefined. The product takes one multiply-add, where a second shift
    // and a union would take three instructions.
    return (low >> shift) +
           high * broadcast_to(make_const(UInt(32), 2) << (31 - shift), high.type().lanes());
}

Expr funnel_left(const Expr &high, const Expr &low, const Expr &shift) {
    return (high << shift) | ((low >> 1) >> (31 - shift));
}

Expr skip_lanes(const Expr &words, const Expr &skipped, int choices, Bindings &lets) {
    Expr rest = lets.bind(words);
    for (int step = choices / 2; step > 0; step /= 2) {
        const int count = rest.type().lanes() - step;
        rest = lets.bind(Select::make(broadcast_to((skipped & step) != 0, count),
                                      lanes_from(rest, step, count), lanes_from(rest, 0, count)));
    }
    return rest;
}

// It clears only the bits that end up clear. Halide lets two threads store the same value to one
// element, and neither may read back anything else in between.
Stmt store_bits(const BufferRef &buffer, const Expr &index, const Expr &mask, const Expr &bits) {
    Bindings lets;
    const Expr word = lets.bind(index, "word"), set = lets.bind(bits, "bits");
    const auto update = [&](Intrinsic operation, const Expr &operand) {
        return Evaluate::make(make_intrinsic(operation, UInt(32), {buffer.name, word, operand}));
    };
    return lets.wrap(
        Block::make(update(Intrinsic::AtomicAnd, ~mask | set), update(Intrinsic::AtomicOr, set)));
}

Expr plus(const Expr &index, int offset) {
    if (const std::optional<int64_t> constant = as_const_int(index)) {
        return make_const(Int(32), *constant + offset);
    }
    return offset == 0 ? index : Add::make(index, offset);
}

Expr divided_by(const Expr &index, int size) {
    if (const std::optional<int64_t> constant = as_const_int(index)) {
        return static_cast<int>(*constant & -size) / size;
    }
    return size == 1 ? index : index >> make_const(UInt(32), ctz64(size));
}

}  // namespace lanewise
