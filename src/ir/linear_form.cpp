#include "ir/linear_form.h"

#include "ir/expressions.h"

#include <algorithm>

namespace lanewise {

ConstantInterval LinearForm::range() const {
    ConstantInterval sum = ConstantInterval::single_point(constant);
    for (const Term &term : terms) {
        sum += term.range * term.coefficient;
    }
    return sum;
}

Expr LinearForm::expr() const {
    Expr sum;
    for (const Term &term : terms) {
        const Expr product = term.coefficient == 1
                                 ? term.unknown
                                 : Mul::make(term.unknown, make_const(Int(32), term.coefficient));
        sum = sum.defined() ? Add::make(sum, product) : product;
    }
    const Expr last = make_const(Int(32), constant);
    return !sum.defined() ? last : constant == 0 ? sum : Add::make(sum, last);
}

bool LinearForm::varies_by_lane() const {
    return std::any_of(terms.begin(), terms.end(),
                       [](const Term &term) { return term.variation.by_lane; });
}

int64_t LinearForm::coefficient_of(const Expr &unknown) const {
    const auto found = std::find_if(terms.begin(), terms.end(),
                                    [&](const Term &term) { return equal(term.unknown, unknown); });
    return found == terms.end() ? 0 : found->coefficient;
}

LinearForm LinearForm::part(const std::function<bool(const Term &)> &is_wanted) const {
    LinearForm result;
    std::copy_if(terms.begin(), terms.end(), std::back_inserter(result.terms), is_wanted);
    return result;
}

LinearForm operator+(LinearForm a, const LinearForm &b) {
    a.constant += b.constant;
    for (const LinearForm::Term &added : b.terms) {
        const auto same = std::find_if(a.terms.begin(), a.terms.end(), [&](const auto &term) {
            return equal(term.unknown, added.unknown);
        });
        if (same == a.terms.end()) {
            a.terms.push_back(added);
        } else if ((same->coefficient += added.coefficient) == 0) {
            a.terms.erase(same);
        }
    }
    return a;
}

LinearForm operator*(LinearForm a, int64_t factor) {
    if (factor == 0) {
        return {};
    }
    a.constant *= factor;
    for (LinearForm::Term &term : a.terms) {
        term.coefficient *= factor;
    }
    return a;
}

LinearDivision divide(const LinearForm &dividend, int64_t divisor) {
    LinearForm quotient;
    for (LinearForm::Term term : dividend.terms) {
        if ((term.coefficient /= divisor) != 0) {
            quotient.terms.push_back(term);
        }
    }
    const ConstantInterval rest = (dividend - quotient * divisor).range();
    quotient.constant = div_imp(rest.min_defined ? rest.min : dividend.constant, divisor);
    return {quotient, dividend - quotient * divisor};
}

Expr index_of_lanes(const std::vector<LinearForm> &lanes) {
    if (lanes.size() == 1) {
        return lanes[0].expr();
    }
    const LinearForm stride = lanes[1] - lanes[0];
    std::vector<Expr> scalars;
    bool is_even = true;
    for (size_t i = 0; i < lanes.size(); i++) {
        scalars.push_back(lanes[i].expr());
        is_even = is_even && (lanes[0] + stride * static_cast<int64_t>(i) - lanes[i]).is_zero();
    }
    return is_even ? Ramp::make(scalars[0], stride.expr(), static_cast<int>(lanes.size()))
                   : concat(scalars);
}

}  // namespace lanewise
