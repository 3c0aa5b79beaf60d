#pragma once

#include "ir/linear_form.h"
#include "ir/mutator.h"
#include "ir/ranges.h"

namespace lanewise {

/// A mutator that can put a kernel's indices into linear form.
///
/// It sees through the lets that are cheap and read no memory, so that an unknown is the id of a
/// thread or block, a loop's variable, a value of the host's, or an operation that is not linear.
/// A branch such as `if (thread < 8)` narrows the range of its variable.
///
/// Needs: no let that hides another.
class IndexTracker : public DeviceCodeMutator {
protected:
    /// One form for each lane of the int32 `index`, which has not been mutated.
    std::vector<LinearForm> forms_of(const Expr &index) const;

    /// `e` with those lets in place of their variables.
    Expr expanded(const Expr &e) const;

    Variation variation_of(const Expr &e) const;

    /// Of all lanes of `e`.
    ConstantInterval range_of(const Expr &e) const { return ranges_.of(expanded(e)); }

    using DeviceCodeMutator::visit;
    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override;
    void leave_let(const std::string &name, Bindings &lets) override;
    Stmt visit(const For *op) override;
    Stmt visit(const IfThenElse *op) override;

private:
    struct Known {
        Expr value;  ///< Undefined if the variable stands for itself.
        Variation variation;
    };

    LinearForm form_of_lane(const Expr &e, int lane) const;
    LinearForm as_unknown(const Expr &scalar) const;
    void narrow_ranges(const Expr &condition, std::vector<std::string> &narrowed);

    Scope<Known> variables_;
    Ranges ranges_;
};

/// The scalar `e` with its like terms combined, which Halide's simplifier does only for short sums.
Expr combine_like_terms(const Expr &e);

}  // namespace lanewise
