#pragma once

#include "ir/halide.h"

namespace lanewise {

/// The most lines that one launch of a kernel can print.
constexpr int print_log_lines = 16384;

/// Where a kernel's printed lines wait for the host, at the end of the status buffer. The first
/// word counts them, dropped ones too. Each line is its message's number, and then its values.
struct PrintLog {
    int first_word;
    int values_per_line;

    int words() const { return 1 + print_log_lines * (1 + values_per_line); }

    /// Turns each Intrinsic::Print in `kernel` into code that appends its line, if there is room.
    Stmt lower_prints(const Stmt &kernel) const;

    /// Host code that passes each line to `halide_print`, and then says how many were dropped.
    /// `texts` has the text of each message, in terms of `value`.
    Stmt replay(const std::vector<Expr> &texts, const std::string &func) const;

    /// Value number `i` of the line that is being replayed.
    static Expr value(size_t i);
};

}  // namespace lanewise
