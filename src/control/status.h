// The status buffer, through which a kernel tells the host of a failed check.
//
// With compare-and-swap, the first thread to fail puts the check's number, counted from one, into
// word 0, and then its values into the words that follow. Without, each check has one word, which
// any failing thread sets to one. The log of printed lines comes last.
#pragma once

#include "control/print_log.h"

#include <lanewise/passes.h>

#include <functional>

namespace lanewise {

/// The checks of one kernel, and its calls of `print`.
class CheckTable {
public:
    CheckTable(const Stmt &kernel, const ControlFeatures &features);

    /// Tells the table of a variable that was added to the kernel.
    void add_variable(const std::string &name) { kernel_variables_.insert(name); }

    /// Adds a check and returns its Trap. `message` is cut in two: strings, calls of the host and
    /// what the host can compute stay with the table, and other values become the Trap's words.
    /// `pick` reduces a uint32 with the value's lanes to the lane that failed.
    Stmt add(const Expr &message, const std::function<Expr(const Expr &)> &pick);

    /// Adds a `print` in the same way, and returns the Print of each lane of its `text`.
    std::vector<Stmt> add_print(const Expr &text);

    /// Complete once all checks and prints have been added.
    PrintLog print_log() const;

    const Expr &message_of(const Call *trap) const;

    int status_words() const;

    /// Host code that prints the logged lines, and raises the message of the check in the status
    /// buffer, if there is one.
    Stmt report() const;

private:
    /// The values that a message takes from the device.
    struct Words {
        std::vector<Expr> values;
        Expr (*read_back)(size_t i);
    };

    Expr host_part(const Expr &e, bool in_text, Words &words) const;
    int check_words() const;
    bool host_can_compute(const Expr &e) const;

    bool reports_values_;
    std::set<std::string> kernel_variables_;
    std::vector<Expr> messages_;
    size_t most_words_ = 0;
    std::string func_;
    std::vector<Expr> texts_;
    size_t most_printed_words_ = 0;
};

/// The code that records the failure that `trap` stands for.
Stmt record_failure(const Call *trap, const ControlFeatures &features);

}  // namespace lanewise
