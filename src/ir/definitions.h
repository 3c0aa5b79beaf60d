#pragma once

#include "ir/halide.h"

#include <optional>

namespace lanewise {

/// Replaces variables by their values, so that the position of a tile cancels out of the
/// coordinates within it. It serves Halide's IR before the simplifier has done that.
class Definitions {
public:
    /// A value that is long, or no int32, is left out.
    void define(const std::string &name, const Expr &value);

    Expr expand(const Expr &e) const;

    std::optional<int64_t> upper_bound(const Expr &e) const;

private:
    std::map<std::string, Expr> values_;
};

}  // namespace lanewise
