#pragma once

#include "ir/halide.h"
#include "table/kernel_table.h"

namespace lanewise {

/// How a block computes its part of a matrix product, `rows` by `columns` sums.
///
/// It takes `depth` terms at a time. The threads copy that much of both factors into shared memory,
/// 16 bytes at a time, and the subgroups multiply them. Each subgroup keeps its share of the sums
/// in cooperative matrices, whose layout only the device knows. So at the end the sums go through
/// shared memory too, a band of rows at a time, to the threads that the schedule gives them to.
struct MatrixTiles : table::Product {
    /// Whether a factor's neighbours in device memory are not terms of one sum, and become so on
    /// their way to shared memory. GPUs can transpose 16-bit matrices as they load them, but not
    /// bytes.
    uint32_t is_transposed[2];

    /// The condition of the branch that holds this code, and the way back from it. It names the
    /// `block`, so that Halide does not take it for something that the host could decide.
    Expr make(const Expr &block) const;
    static std::optional<MatrixTiles> match(const Expr &e);

    /// Those of the branch in `kernel`, if it has one.
    static std::optional<MatrixTiles> find(const Stmt &kernel);

    static constexpr int chunk_words = 4;

    /// Where one factor waits in shared memory: a line of chunks for each row or column, or else
    /// for each term.
    struct Factor {
        std::string shared;
        std::string next;  ///< A thread's chunks for the next step, on their way there.
        bool runs_along_depth;
        int elements_per_word;
        int lines;
        int chunks_per_line;
        int lines_at_once;  ///< A thread takes the same chunk of that many lines: four, to
                            ///< transpose.

        int elements_per_chunk() const { return elements_per_word * chunk_words; }
        int pieces() const { return lines / lines_at_once * chunks_per_line; }
        int pieces_per_thread(int threads) const { return (pieces() + threads - 1) / threads; }
        int piece_words() const { return lines_at_once * chunk_words; }

        /// An odd number of chunks, so that neighbouring lines start in different banks.
        int line_words() const { return (chunks_per_line | 1) * chunk_words; }
    };

    /// Factor 0 has the rows, and factor 1 the columns.
    Factor factor(int which) const;

    static constexpr char band_array[] = "lanewise.band";
    int band_stride() const { return static_cast<int>(columns) + chunk_words; }

    int shared_bytes() const;
};

/// The component of a matrix that holds values of `type`, and the way back.
table::Component component_of(Type type);
Type type_of_component(table::Component component);

/// The parts of that code that depend on the device's matrices.
enum class ProductStep { Start, Multiply, StoreBand };

Stmt make_product_step(ProductStep step, const Expr &band = 0);

}  // namespace lanewise
