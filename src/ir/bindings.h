#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Whether copies of `e` cost nothing: a constant, a variable, or a Ramp or Broadcast of those.
bool is_trivial(const Expr &e);

/// A name that no other variable has, the user's included.
std::string fresh_name(const std::string &hint);

/// A sequence of lets under construction. It lets a rewrite use a value many times and still
/// evaluate it once, in order.
class Bindings {
public:
    struct Binding {
        std::string name;
        Expr value;
    };

    /// Returns a fresh variable that holds `value`, or `value` itself if it is trivial.
    Expr bind(const Expr &value, const std::string &name_hint = "t");

    void append(Binding binding) { bindings_.push_back(std::move(binding)); }
    const std::vector<Binding> &list() const { return bindings_; }

    Expr wrap(Expr body) const;
    Stmt wrap(Stmt body) const;

private:
    std::vector<Binding> bindings_;
};

}  // namespace lanewise
