#include "control/exit_log.h"

#include "control/control_statements.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"

#include <fmt/ranges.h>

namespace lanewise {
namespace {

using Lowering = KernelExit::Lowering;

/// Halide's error function with the text that it is given, which names the Func or the condition.
std::string name_check(const Expr &message) {
    const auto *call = message.as<Call>();
    if (!call) {
        return "a check";
    }
    std::vector<std::string> texts;
    for_each_node(message, [&](const Expr &node) {
        const auto *text = node.as<StringImm>();
        const size_t first = text ? text->value.find_first_not_of(" \n") : std::string::npos;
        if (first != std::string::npos) {
            const size_t last = text->value.find_last_not_of(" \n");
            texts.push_back(fmt::format("{:?}", text->value.substr(first, last + 1 - first)));
        }
    });
    return fmt::format("{}({})", replace_all(call->name, "halide_error_", ""),
                       fmt::join(texts, ", "));
}

}  // namespace

void ExitLog::add_early_exit(const Stmt &early_exit, bool is_clean, const Uniformity &uniformity) {
    KernelExit &exit = exits_.emplace_back();
    const Call *trap = as_statement(early_exit, Intrinsic::Trap);
    exit.what = trap ? name_check(checks_.message_of(trap)) : "exit_thread()";

    const std::optional<Divergence> &divergence = uniformity.of(early_exit).control;
    if (!is_clean) {
        exit.lowering =
            as_statement(early_exit, Intrinsic::Exit) ? Lowering::Guard : Lowering::Vote;
        exit.reason =
            "a barrier may follow, and " + (divergence ? "it depends on " + divergence->cause
                                                       : "some threads may have stopped already");
    } else if (features_.has_return) {
        exit.lowering = Lowering::Return;
        exit.reason = divergence ? "no barrier can follow" : "all threads take it together";
    } else {
        exit.lowering = Lowering::Guard;
        exit.reason = "the code generator has no return statement";
    }
}

void ExitLog::add_branch(const IfThenElse *branch, const std::string &cause) {
    exits_.push_back({fmt::format("the branch on {}", branch->condition), Lowering::Guard,
                      "it holds a barrier, and depends on " + cause});
}

void ExitLog::add_loop(const For *loop, const std::string &cause) {
    exits_.push_back({"the end of the loop " + loop->name,
                      features_.barriers_may_depend_on_memory ? Lowering::Vote : Lowering::Guard,
                      "the loop holds a barrier, and its extent depends on " + cause});
}

}  // namespace lanewise
