#pragma once

#include "ir/halide.h"

#include <functional>

namespace lanewise {

/// Computes one lane of a vector expression, where the lane's number is known only at run time.
/// Lane `i` of `in[ramp(x, 2, 8)] + x8(1)` is `in[x + 2 * i] + 1`.
///
/// Unlike the legalizer, which makes code for each lane, this makes one copy for a loop to run.
class LaneReader {
public:
    /// Gives a lane of a vector variable, or an undefined Expr if that can't be had.
    using ReadVariable = std::function<Expr(const Variable *, const Expr &lane)>;
    /// Says whether that lane of a load may be made now.
    using MayLoad = std::function<bool(const Load *, const Expr &lane)>;

    LaneReader(ReadVariable read_variable, MayLoad may_load)
        : read_variable_(std::move(read_variable)), may_load_(std::move(may_load)) {}

    /// Undefined if a lane of `e` needs more than one lane of an operand, as in a reduction; if `e`
    /// has side effects; or if a callback refuses.
    Expr read(const Expr &e, const Expr &lane);

private:
    Expr read_node(const Expr &e, const Expr &lane);
    Expr read_shuffle(const Shuffle *op, const Expr &lane);

    ReadVariable read_variable_;
    MayLoad may_load_;

    // Lets are read again at each use, so a chain of them could otherwise take for ever.
    int nodes_left_ = 1 << 14;
};

}  // namespace lanewise
