#include "ir/definitions.h"

#include "ir/expressions.h"
#include "ir/index_tracker.h"

namespace lanewise {

void Definitions::define(const std::string &name, const Expr &value) {
    constexpr int most_nodes = 256;
    if (value.type() != Int(32)) {
        return;
    }
    const Expr expanded = expand(value);
    int nodes = 0;
    if (!any_node(expanded, [&](const Expr &) { return ++nodes > most_nodes; })) {
        values_[name] = expanded;
    }
}

Expr Definitions::expand(const Expr &e) const {
    return simplify(combine_like_terms(simplify(substitute(values_, remove_likelies(e)))));
}

std::optional<int64_t> Definitions::upper_bound(const Expr &e) const {
    return as_const_int(find_constant_bound(expand(e), Direction::Upper));
}

}  // namespace lanewise
