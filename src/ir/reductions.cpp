#include "ir/reductions.h"

#include "ir/bindings.h"
#include "ir/errors.h"

namespace lanewise {
namespace {

Expr combine(VectorReduce::Operator op, const Expr &a, const Expr &b) {
    switch (op) {
    case VectorReduce::Add:
        return Add::make(a, b);
    case VectorReduce::SaturatingAdd:
        return a.type().is_float() ? Add::make(a, b) : saturating_add(a, b);
    case VectorReduce::Mul:
        return Mul::make(a, b);
    case VectorReduce::Min:
        return Min::make(a, b);
    case VectorReduce::Max:
        return Max::make(a, b);
    case VectorReduce::And:
        return And::make(a, b);
    case VectorReduce::Or:
        return Or::make(a, b);
    }
    internal_error("unknown reduction operator {}", static_cast<int>(op));
}

/// From each row of `row_length` lanes, the `count` lanes that start at `first`.
Expr columns(const Expr &rows, int row_length, int first, int count) {
    std::vector<int> lanes;
    for (int row = 0; row < rows.type().lanes(); row += row_length) {
        for (int column = first; column < first + count; column++) {
            lanes.push_back(row + column);
        }
    }
    return Shuffle::make({rows}, lanes);
}

}  // namespace

Expr expand_reduction(const VectorReduce *op) {
    int row_length = op->value.type().lanes() / op->type.lanes();
    if (row_length == 1) {
        return op->value;
    }
    Bindings lets;
    Expr rows = lets.bind(op->value);

    if (op->op == VectorReduce::SaturatingAdd) {
        Expr sum = columns(rows, row_length, 0, 1);
        for (int column = 1; column < row_length; column++) {
            sum = combine(op->op, lets.bind(sum), columns(rows, row_length, column, 1));
        }
        return lets.wrap(sum);
    }

    // Folding each row in half keeps neighbouring lanes together, so early steps need no shuffle.
    std::vector<Expr> odd_columns;
    for (; row_length > 1; row_length /= 2) {
        const int half = row_length / 2;
        if (row_length % 2 != 0) {
            odd_columns.push_back(columns(rows, row_length, row_length - 1, 1));
        }
        rows = lets.bind(combine(op->op, columns(rows, row_length, 0, half),
                                 columns(rows, row_length, half, half)));
    }
    for (const Expr &column : odd_columns) {
        rows = combine(op->op, rows, column);
    }
    return lets.wrap(rows);
}

}  // namespace lanewise
