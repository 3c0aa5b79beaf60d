#include "lanes/exchanges.h"

#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/subwords.h"
#include "ir/words.h"

namespace lanewise {
namespace {

Expr thread_in_subgroup() {
    return make_intrinsic(Intrinsic::ThreadInSubgroup, UInt(32), {});
}

}  // namespace

Expr read_from_lane(const Expr &value, const Expr &lane, int row_length, Bindings &lets) {
    const Expr row_start = thread_in_subgroup() & make_const(UInt(32), -row_length);
    std::vector<Expr> words = to_words(value);
    for (Expr &word : words) {
        word = lets.bind(
            make_intrinsic(Intrinsic::Exchange, UInt(32),
                           {as_bits_of(UInt(32), word), row_start + cast<uint32_t>(lane)}),
            "exchanged");
    }
    return from_words(value.type(), words);
}

Stmt exchange_through_memory(const Stmt &s, const Expr &thread) {
    Stmt result =
        map_children(s, [&](const Stmt &child) { return exchange_through_memory(child, thread); });
    if (!is_exchange(result)) {
        return result;
    }
    // The whole block stands in for a subgroup.
    const auto *let = result.as<LetStmt>();
    const std::vector<Expr> &args = let->value.as<Call>()->args;
    const Expr source = substitute(thread_in_subgroup(), cast<uint32_t>(thread), args[1]);
    const Expr read = make_load(exchange_buffer, UInt(32), cast<int32_t>(source));
    return Block::make({make_store(exchange_buffer, args[0], thread), Barrier().make(),
                        LetStmt::make(let->name, read, Block::make(Barrier().make(), let->body))});
}

}  // namespace lanewise
