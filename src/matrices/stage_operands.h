#pragma once

#include "matrices/matrix_product.h"
#include "matrices/tiles.h"

namespace lanewise {

/// Several of a product's variables, counted through as one: its rows, its columns or its terms.
struct Axis {
    struct Dimension {
        std::string variable;
        Expr min, max, extent;  ///< In this block.
        Expr room;              ///< At least the extent. The places beyond that count as zeros.
    };

    std::vector<Dimension> dimensions;  ///< The fastest first.

    Expr length() const;

    /// The place of the point whose variables have these values.
    Expr place_of(const std::map<std::string, Expr> &values) const;
};

/// A product, as one block sees it.
struct BlockProduct {
    std::array<Expr, 2> factors;  ///< The one with the rows comes first.
    std::array<Axis, 2> sides;    ///< The rows and the columns.
    Axis terms;
    MatrixTiles tiles;

    /// `region` has a Dimension for each of the Func's own variables, whose room is a constant.
    /// Throws an Obstacle.
    static BlockProduct plan(const MatrixProduct &product,
                             const std::vector<Axis::Dimension> &region, int threads);

    /// What the block's thread number `thread` does until the sums are complete. It loads each
    /// step's chunks during the step before, so that the multiplications hide the wait for memory.
    Stmt accumulate(const Expr &thread) const;
};

}  // namespace lanewise
