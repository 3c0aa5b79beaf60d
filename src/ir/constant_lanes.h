#pragma once

#include "ir/bindings.h"
#include "ir/halide.h"
#include "ir/mutator.h"

namespace lanewise {

/// The lanes of an integer constant. Each is its bits read as a signed number whatever the type
/// says, because that is all that finished SPIR-V shows.
using ConstantLanes = std::vector<int64_t>;

/// The lets in scope, each with its value if that is constant.
using ConstantScope = Scope<std::optional<ConstantLanes>>;

/// The value of `e`, if it is made of integer constants by casts, shuffles, sums and products.
std::optional<ConstantLanes> constant_lanes(const Expr &e, const ConstantScope &lets);

/// A mutator whose scope has the value of each let that is constant.
class ConstantTracker : public ScopedMutator<std::optional<ConstantLanes>> {
protected:
    std::optional<ConstantLanes> bind_let(const std::string &name, const Expr &value,
                                          Bindings &lets) override {
        lets.append({name, mutate(value)});
        return constant_lanes(lets.list().back().value, scope());
    }
};

/// An expression of `type` with these lanes, wrapped to its width.
Expr make_constant(Type type, const ConstantLanes &lanes);

ConstantLanes negated(ConstantLanes lanes);

bool has_negative_lane(const std::optional<ConstantLanes> &lanes);

}  // namespace lanewise
