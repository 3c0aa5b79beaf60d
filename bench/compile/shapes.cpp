#include "compile/shapes.h"

namespace lanewise::bench {
namespace {

using namespace Halide;
using namespace Halide::Internal;

Expr stencil(const Tap &tap, int size) {
    const int lanes = tap(0).type().lanes();
    Expr sum = cast(UInt(16, lanes), tap(0));
    for (int i = 1; i < size; i++) {
        sum += cast(UInt(16, lanes), tap(i)) * (i % 3 + 1);
    }
    return cast(UInt(8, lanes), sum >> 4);
}

Expr scramble(const Expr &value) {
    return value * value + (value >> 3);
}

/// A graph, which would be exponentially large as a tree.
Expr shared_subexpressions(const Tap &tap, int size) {
    Expr value = tap(0);
    for (int i = 0; i < size; i++) {
        value = scramble(value);
    }
    return value;
}

Expr let_chain(const Tap &tap, int size) {
    const Expr first = tap(0);
    const auto name = [](int i) { return "step" + std::to_string(i); };
    Expr chain = Variable::make(first.type(), name(size));
    for (int i = size; i > 0; i--) {
        chain = Let::make(name(i), scramble(Variable::make(first.type(), name(i - 1))), chain);
    }
    return Let::make(name(0), first, chain);
}

}  // namespace

std::vector<Shape> shapes() {
    return {{"stencil", UInt(8), stencil},
            {"shared subexpressions", UInt(32), shared_subexpressions},
            {"let chain", UInt(32), let_chain}};
}

Stmt as_statement(const Shape &shape, int lanes, int size) {
    const auto index = [&](int distance) {
        return Ramp::make(Variable::make(Int(32), "x") + distance, 1, lanes);
    };
    const auto tap = [&](int distance) {
        return Load::make(shape.type.with_lanes(lanes), "input", index(distance), Buffer<>(),
                          Parameter(), const_true(lanes), ModulusRemainder());
    };
    return Store::make("output", shape.make(tap, size), index(0), Parameter(), const_true(lanes),
                       ModulusRemainder());
}

Pipeline as_pipeline(const Shape &shape, int lanes, int size) {
    const ImageParam input(shape.type, 2, "input");
    const Var x("x"), y("y"), lane("lane"), thread("thread");
    Func output("output");
    output(x, y) = shape.make([&](int distance) { return input(x + distance, y); }, size);
    output.split(x, x, lane, lanes).vectorize(lane).gpu_tile(x, thread, 32).gpu_blocks(y);
    return output;
}

}  // namespace lanewise::bench
