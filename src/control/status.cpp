#include "control/status.h"

#include "control/control_statements.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/subwords.h"
#include "ir/words.h"

#include <algorithm>

namespace lanewise {
namespace {

Expr status_word(size_t index) {
    return make_load(status_buffer, UInt(32), static_cast<int>(index));
}

bool is_host_only(const Expr &e) {
    const auto *call = e.as<Call>();
    return e.type().is_handle() || (call && call->call_type == Call::Extern);
}

constexpr char unknown_value[] = "?";

/// If `e` calls one of Halide's error functions that take a kernel's numbers, what that returns.
std::optional<int> error_code_of(const Expr &e) {
    static const std::map<std::string, int> codes{
        {"halide_error_access_out_of_bounds", halide_error_code_access_out_of_bounds},
        {"halide_error_bad_extern_fold", halide_error_code_bad_extern_fold},
        {"halide_error_explicit_bounds_too_small", halide_error_code_explicit_bounds_too_small},
        {"halide_error_fold_factor_too_small", halide_error_code_fold_factor_too_small},
        {"halide_error_split_factor_not_positive", halide_error_code_split_factor_not_positive},
        {"halide_error_storage_bound_too_small", halide_error_code_storage_bound_too_small},
    };
    const auto found = codes.find(e.as<Call>() ? e.as<Call>()->name : "");
    return found == codes.end() ? std::nullopt : std::optional(found->second);
}

/// Such a function prints its arguments as numbers, so it can't be told that one is unknown.
Expr error_without_values(const Call *error, const std::vector<Expr> &arguments) {
    std::vector<Expr> parts{"A check failed in a GPU kernel: " + error->name + "("};
    for (const Expr &argument : arguments) {
        parts.insert(parts.end(), {argument, Expr(", ")});
    }
    parts.back() = Expr("). This API can't bring back the values that show as ?.");
    const Expr text =
        Call::make(type_of<const char *>(), Call::stringify, parts, Call::PureIntrinsic);
    return Call::make(Int(32), Call::return_second,
                      {Call::make(Int(32), "halide_error", {text}, Call::Extern),
                       error_code_of(error).value_or(0)},
                      Call::Intrinsic);
}

}  // namespace

CheckTable::CheckTable(const Stmt &kernel, const ControlFeatures &features)
    : reports_values_(features.has_compare_and_swap), func_(func_of_kernel(kernel)) {
    for_each_statement(kernel, [&](const Stmt &s) {
        if (const auto *let = s.as<LetStmt>()) {
            add_variable(let->name);
        } else if (const auto *loop = s.as<For>()) {
            add_variable(loop->name);
        }
    });
}

bool CheckTable::host_can_compute(const Expr &e) const {
    return !any_node(e, [&](const Expr &node) {
        const auto *variable = node.as<Variable>();
        const auto *call = node.as<Call>();
        return node.as<Load>() || (variable && kernel_variables_.count(variable->name)) ||
               (call && intrinsic_of(call));
    });
}

Expr CheckTable::host_part(const Expr &e, bool in_text, Words &words) const {
    if (e.type().is_scalar() && host_can_compute(e)) {
        return e;
    }
    if (const auto *broadcast = e.as<Broadcast>();
        broadcast && broadcast->value.type().is_scalar()) {
        return host_part(broadcast->value, in_text, words);
    }
    if (const auto *let = e.as<Let>(); let && any_node(e, is_host_only)) {
        return host_part(substitute(let->name, let->value, let->body), in_text, words);
    }
    if (is_elementwise(e) && any_node(e, is_host_only)) {
        std::vector<Expr> operands = operands_of(e);
        const bool shows_numbers = Call::as_intrinsic(e, {Call::stringify}) ||
                                   (!reports_values_ && error_code_of(e).has_value());
        for (Expr &operand : operands) {
            operand = host_part(operand, shows_numbers, words);
        }
        const auto is_unknown = [](const Expr &operand) {
            return equal(operand, Expr(unknown_value));
        };
        if (error_code_of(e) && std::any_of(operands.begin(), operands.end(), is_unknown)) {
            return error_without_values(e.as<Call>(), operands);
        }
        return with_operands(e, operands, 1);
    }
    if (e.type().is_handle()) {
        user_error("a message in a GPU kernel shows the pointer {}, which only the "
                   "device has. Leave it out of the message.",
                   e);
    }
    if (!reports_values_) {
        return in_text ? Expr(unknown_value) : make_zero(e.type().element_of());
    }
    std::vector<Expr> read_back;
    for (const Expr &word : to_words(e)) {
        read_back.push_back(words.read_back(words.values.size()));
        words.values.push_back(as_bits_of(UInt(32, word.type().lanes()), word));
    }
    return from_words(e.type().element_of(), read_back);
}

Stmt CheckTable::add(const Expr &message, const std::function<Expr(const Expr &)> &pick) {
    Words words{{}, [](size_t i) { return status_word(1 + i); }};
    messages_.push_back(host_part(message, false, words));
    most_words_ = std::max(most_words_, words.values.size());
    std::vector<Expr> args = {static_cast<int>(messages_.size())};
    for (const Expr &word : words.values) {
        args.push_back(word.type().is_scalar() ? word : pick(word));
    }
    return make_statement(Intrinsic::Trap, args);
}

std::vector<Stmt> CheckTable::add_print(const Expr &text) {
    Words words{{}, PrintLog::value};
    const int message = static_cast<int>(texts_.size());
    texts_.push_back(host_part(text, false, words));
    most_printed_words_ = std::max(most_printed_words_, words.values.size());
    std::vector<Stmt> prints;
    for (int lane = 0; lane < text.type().lanes(); lane++) {
        std::vector<Expr> args{message};
        for (const Expr &word : words.values) {
            args.push_back(word.type().is_scalar() ? word : lane_of(word, lane));
        }
        prints.push_back(make_statement(Intrinsic::Print, args));
    }
    return prints;
}

PrintLog CheckTable::print_log() const {
    return {check_words(), static_cast<int>(most_printed_words_)};
}

const Expr &CheckTable::message_of(const Call *trap) const {
    return messages_.at(as_const_int(trap->args[0]).value_or(0) - 1);
}

int CheckTable::status_words() const {
    return check_words() + (texts_.empty() ? 0 : print_log().words());
}

int CheckTable::check_words() const {
    return static_cast<int>(reports_values_ && !messages_.empty() ? 1 + most_words_
                                                                  : messages_.size());
}

Stmt CheckTable::report() const {
    std::vector<Stmt> steps;
    if (!texts_.empty()) {
        steps.push_back(print_log().replay(texts_, func_));
    }
    for (size_t i = 0; i < messages_.size(); i++) {
        const Expr passed =
            reports_values_ ? status_word(0) != static_cast<int>(i + 1) : status_word(i) == 0;
        steps.push_back(AssertStmt::make(passed, messages_[i]));
    }
    return Block::make(steps);
}

Stmt record_failure(const Call *trap, const ControlFeatures &features) {
    const int check = static_cast<int>(trap->args[0].as<IntImm>()->value);
    if (!features.has_compare_and_swap) {
        return make_store(status_buffer, make_one(UInt(32)), check - 1);
    }
    const Expr found =
        make_intrinsic(Intrinsic::CompareAndSwap, UInt(32),
                       {Expr(status_buffer), 0, make_zero(UInt(32)), make_const(UInt(32), check)});
    std::vector<Stmt> stores;
    for (size_t i = 1; i < trap->args.size(); i++) {
        stores.push_back(make_store(status_buffer, trap->args[i], static_cast<int>(i)));
    }
    return stores.empty() ? Evaluate::make(found) : IfThenElse::make(found == 0, sequence(stores));
}

}  // namespace lanewise
