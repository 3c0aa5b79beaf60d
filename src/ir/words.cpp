#include "ir/words.h"

#include "ir/expressions.h"
#include "ir/subwords.h"

namespace lanewise {

std::vector<Expr> to_words(const Expr &value) {
    const Type type = value.type(), word = UInt(32, type.lanes());
    if (type.is_bool()) {
        return {Select::make(value, make_one(word), make_zero(word))};
    }
    if (type.bits() == 64) {
        const Expr halves = Reinterpret::make(UInt(32, 2 * type.lanes()), value);
        return {Shuffle::make_slice(halves, 0, 2, type.lanes()),
                Shuffle::make_slice(halves, 1, 2, type.lanes())};
    }
    if (type.bits() == 32) {
        return {value};
    }
    return {type.is_float() ? Cast::make(word, Reinterpret::make(word.with_bits(16), value))
                            : Cast::make(type.with_bits(32), value)};
}

Expr from_words(Type type, const std::vector<Expr> &words) {
    if (type.is_bool()) {
        return NE::make(words[0], make_zero(words[0].type()));
    }
    if (type.bits() >= 32) {
        return as_bits_of(type, concat(words));
    }
    return type.is_float() ? Reinterpret::make(type, Cast::make(UInt(16), words[0]))
                           : Cast::make(type, words[0]);
}

}  // namespace lanewise
