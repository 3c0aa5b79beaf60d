#include "matrices/expand_products.h"

#include "control/control_statements.h"
#include "ir/errors.h"
#include "ir/forms.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/shared_arrays.h"
#include "matrices/tiles.h"

namespace lanewise {
namespace {

using table::DeviceConstant;

Expr device_constant(DeviceConstant id) {
    return make_intrinsic(Intrinsic::DeviceConstant, Int(32), {static_cast<int>(id)});
}

Stmt unrolled(const Expr &count, const std::function<Stmt(const Expr &)> &body) {
    const std::string name = fresh_name(unrolled_loop_name);
    return make_loop(name, count, body(Variable::make(Int(32), name)));
}

/// Halide's division rounds down and allows a zero, which a driver would have to see through.
Expr unsigned_quotient(const Expr &a, const Expr &b) {
    return cast<int32_t>(div_round_to_zero(cast<uint32_t>(a), cast<uint32_t>(b)));
}

/// The subgroups form a grid over the block's sums, and each has a grid of matrices.
class ProductExpander : public Mutator {
public:
    explicit ProductExpander(const MatrixTiles &tiles) : tiles_(tiles) {}

    using Mutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using Mutator::visit;

    Stmt visit(const IfThenElse *op) override {
        if (!MatrixTiles::match(op->condition)) {
            return Mutator::visit(op);
        }
        const Expr rows = static_cast<int>(tiles_.rows), columns = static_cast<int>(tiles_.columns);
        Bindings lets;
        const Expr subgroup =
            cast<int32_t>(make_intrinsic(Intrinsic::SubgroupInBlock, UInt(32), {}));
        const Expr size = cast<int32_t>(make_intrinsic(Intrinsic::SubgroupSize, UInt(32), {}));
        const Expr across = lets.bind(unsigned_quotient(columns, across_ * columns_), "across");
        const Expr used = lets.bind(across * unsigned_quotient(rows, down_ * rows_), "used");
        const Expr grid_row = lets.bind(unsigned_quotient(subgroup, across), "grid_row");
        first_[0] = lets.bind(grid_row * down_ * rows_, "first_row");
        first_[1] = lets.bind((subgroup - grid_row * across) * across_ * columns_, "first_column");
        has_work_ = lets.bind(used * size == static_cast<int>(tiles_.threads) || subgroup < used,
                              "has_work");

        Stmt body = mutate(op->then_case);
        body =
            MatrixArray{sums, MatrixArray::Sums, tiles_.sums, DeviceConstant::MatricesInAll}.make(
                body);
        body = MatrixArray{operands[0], MatrixArray::Left, tiles_.factors[0],
                           DeviceConstant::MatricesDown}
                   .make(body);
        body = MatrixArray{operands[1], MatrixArray::Right, tiles_.factors[1],
                           DeviceConstant::MatricesAcross}
                   .make(body);
        for (const int which : {0, 1}) {
            const MatrixTiles::Factor factor = tiles_.factor(which);
            const int pieces = factor.pieces_per_thread(static_cast<int>(tiles_.threads));
            body = make_array(factor.next, UInt(32), MemoryType::Register,
                              pieces * factor.piece_words(), body);
        }
        return IfThenElse::make(op->condition, lets.wrap(body), op->else_case);
    }

    /// A chunk waits in registers as words, and not as one narrow element in each.
    Stmt visit(const Store *op) override {
        if (op->name != tiles_.factor(0).next && op->name != tiles_.factor(1).next) {
            return op;
        }
        const int per_word = tiles_.factor(0).elements_per_word;
        const auto *index = op->index.as<Ramp>();
        if (!index || index->lanes % per_word != 0 || !is_const_one(op->predicate)) {
            internal_error("this does not store whole words of a matrix: {}", Stmt(op));
        }
        const int words = index->lanes / per_word;
        const Expr first = simplify(index->base / per_word);
        return make_store(op, Reinterpret::make(UInt(32, words), op->value),
                          words == 1 ? first : Ramp::make(first, 1, words));
    }

    Stmt visit(const Evaluate *op) override {
        const Call *call = as_intrinsic(op->value, Intrinsic::ProductStep);
        if (!call) {
            return op;
        }
        const auto step = static_cast<ProductStep>(as_const_int(call->args[0]).value_or(0));
        if (step == ProductStep::Start) {
            return unrolled(down_ * across_, [&](const Expr &i) {
                return make_statement(Intrinsic::MatrixZero, {Expr(sums), i});
            });
        }
        return IfThenElse::make(
            has_work_, step == ProductStep::Multiply ? multiply() : store_band(call->args[1]));
    }

    /// Loads the subgroup's matrix number `i` of a factor, from the term `term` on.
    Stmt load(int which, const Expr &i, const Expr &term) const {
        const MatrixTiles::Factor factor = tiles_.factor(which);
        const Expr side = first_[which] + i * (which == 0 ? rows_ : columns_);
        const Expr line = factor.runs_along_depth ? side : term,
                   place = factor.runs_along_depth ? term : side;
        const bool is_by_columns = factor.runs_along_depth == (which == 1);
        return make_statement(Intrinsic::MatrixLoad,
                              {Expr(operands[which]), i, Expr(factor.shared),
                               line * factor.line_words() + place / factor.elements_per_word,
                               factor.line_words(), make_bool(is_by_columns)});
    }

    Stmt multiply() const {
        return unrolled(
            unsigned_quotient(static_cast<int>(tiles_.depth), depth_), [&](const Expr &k) {
                const Stmt left =
                    unrolled(down_, [&](const Expr &i) { return load(0, i, k * depth_); });
                return Block::make(
                    left, unrolled(across_, [&](const Expr &j) {
                        return Block::make(
                            load(1, j, k * depth_), unrolled(down_, [&](const Expr &i) {
                                return make_statement(Intrinsic::MatrixMultiplyAdd,
                                                      {Expr(sums), i * across_ + j,
                                                       Expr(operands[0]), i, Expr(operands[1]), j});
                            }));
                    }));
            });
    }

    Stmt store_band(const Expr &band) const {
        const int band_rows = static_cast<int>(tiles_.band);
        return unrolled(down_, [&](const Expr &i) {
            const Expr row = first_[0] + i * rows_ - band * band_rows;
            return IfThenElse::make(
                0 <= row && row < band_rows,
                unrolled(
                    across_,
                    [&](const Expr &j) {
                        return make_statement(
                            Intrinsic::MatrixStore,
                            {Expr(sums), i * across_ + j, Expr(MatrixTiles::band_array),
                             row * tiles_.band_stride() + first_[1] + j * columns_,
                             tiles_.band_stride(), const_false()});
                    }));
        });
    }

    static constexpr char sums[] = "lanewise.sums";
    static constexpr std::array operands{"lanewise.left", "lanewise.right"};

    const MatrixTiles &tiles_;

    // The shape of one product of matrices, and a subgroup's grid of them.
    const Expr rows_ = device_constant(DeviceConstant::MatrixRows);
    const Expr columns_ = device_constant(DeviceConstant::MatrixColumns);
    const Expr depth_ = device_constant(DeviceConstant::MatrixDepth);
    const Expr down_ = device_constant(DeviceConstant::MatricesDown);
    const Expr across_ = device_constant(DeviceConstant::MatricesAcross);

    std::array<Expr, 2> first_;  // the subgroup's first row and column
    Expr has_work_;
};

}  // namespace

Stmt expand_products(const Stmt &kernel) {
    const std::optional<MatrixTiles> tiles = MatrixTiles::find(kernel);
    if (!tiles) {
        return kernel;
    }
    Stmt result = ProductExpander(*tiles).apply(kernel);
    for (const int which : {0, 1}) {
        const MatrixTiles::Factor factor = tiles->factor(which);
        result = add_shared_array(result, factor.shared, UInt(32),
                                  factor.lines * factor.line_words(), true);
    }
    return add_shared_array(result, MatrixTiles::band_array, type_of_component(tiles->sums),
                            static_cast<int>(tiles->band) * tiles->band_stride(), true);
}

}  // namespace lanewise
