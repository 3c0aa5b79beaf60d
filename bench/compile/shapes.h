// Expressions that can be made as wide and as large as one likes.
#pragma once

#include <Halide.h>

namespace lanewise::bench {

/// The input at a distance from the element that is being computed.
using Tap = std::function<Halide::Expr(int)>;

struct Shape {
    std::string name;
    Halide::Type type;

    /// An expression of `size` steps.
    Halide::Expr (*make)(const Tap &tap, int size);
};

std::vector<Shape> shapes();

/// A store of the shape, as the legalizer could be given it.
Halide::Internal::Stmt as_statement(const Shape &shape, int lanes, int size);

/// A pipeline of one kernel, with sizes and strides that are known only at run time.
Halide::Pipeline as_pipeline(const Shape &shape, int lanes, int size);

}  // namespace lanewise::bench
