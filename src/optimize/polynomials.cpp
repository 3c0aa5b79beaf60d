#include "optimize/polynomials.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr size_t most_terms = 32;
constexpr size_t most_factors = 4;

void add_term(Polynomial &sum, const std::vector<int> &product, uint32_t coefficient) {
    if ((sum[product] += coefficient) == 0) {
        sum.erase(product);
    }
}

Polynomial sum_of(Polynomial a, const Polynomial &b, int sign) {
    for (const auto &[product, coefficient] : b) {
        add_term(a, product, coefficient * sign);
    }
    return a;
}

Polynomial product_of(const Polynomial &a, const Polynomial &b) {
    Polynomial result;
    for (const auto &[left, left_coefficient] : a) {
        for (const auto &[right, right_coefficient] : b) {
            std::vector<int> product;
            std::merge(left.begin(), left.end(), right.begin(), right.end(),
                       std::back_inserter(product));
            add_term(result, product, left_coefficient * right_coefficient);
        }
    }
    return result;
}

}  // namespace

Polynomial with_constant_added(Polynomial polynomial, int constant) {
    add_term(polynomial, {}, static_cast<uint32_t>(constant));
    return polynomial;
}

Polynomial Polynomials::of(const Expr &e) {
    Polynomial result = e.type() == Int(32) ? expand(e) : unknown();
    const auto is_long = [](const auto &term) { return term.first.size() > most_factors; };
    return result.size() > most_terms || std::any_of(result.begin(), result.end(), is_long)
               ? unknown()
               : result;
}

Polynomial Polynomials::unknown() {
    return {{{unknowns_++}, 1}};
}

Polynomial Polynomials::expand(const Expr &e) {
    if (const auto *constant = e.as<IntImm>()) {
        Polynomial result;
        add_term(result, {}, static_cast<uint32_t>(constant->value));
        return result;
    }
    if (const auto *variable = e.as<Variable>()) {
        const Polynomial *bound = variables.find(variable->name);
        return bound ? *bound
                     : free_variables_.try_emplace(variable->name, unknown()).first->second;
    }
    if (const auto *sum = e.as<Add>()) {
        return sum_of(of(sum->a), of(sum->b), 1);
    }
    if (const auto *difference = e.as<Sub>()) {
        return sum_of(of(difference->a), of(difference->b), -1);
    }
    if (const auto *product = e.as<Mul>()) {
        return product_of(of(product->a), of(product->b));
    }
    return unknown();
}

}  // namespace lanewise
