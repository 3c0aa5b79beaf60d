#include "control/guard_early_exits.h"

#include "control/early_exits.h"
#include "control/thread_body.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/statements.h"

#include <algorithm>

namespace lanewise {
namespace {

bool does_work(const Stmt &s) {
    return !s.as<Free>() && !is_no_op(s);
}

class Guarder {
public:
    Guarder(Intrinsic op, PrivateFlag &flag)
        : op_(op), flag_(flag), exits_([op](const Stmt &s) { return as_statement(s, op); }) {}

    /// `observed` tells whether code after `s` asks the flag.
    Stmt guard(const Stmt &s, bool observed) {
        if (!exits_(s)) {
            return s;
        }
        if (as_statement(s, op_)) {
            return observed ? flag_.clear() : Evaluate::make(0);
        }
        if (s.as<Block>()) {
            return guard_sequence(flatten(s), observed);
        }
        return map_children(s, [&](const Stmt &child) {
            return s.as<For>() ? IfThenElse::make(flag_.is_set(), guard(child, true))
                               : guard(child, observed);
        });
    }

private:
    bool always_exits(const Stmt &s) const {
        if (const auto *let = s.as<LetStmt>()) {
            return always_exits(let->body);
        }
        if (const auto *block = s.as<Block>()) {
            return always_exits(block->rest);
        }
        return as_statement(s, op_) != nullptr;
    }

    /// Cuts after each statement that may exit. The guards of the pieces follow one another,
    /// since shading languages limit how deeply they nest.
    Stmt guard_sequence(const std::vector<Stmt> &statements, bool observed) {
        std::vector<std::vector<Stmt>> pieces(1);
        for (auto s = statements.begin(); s != statements.end(); ++s) {
            if (!exits_(*s) || std::none_of(s + 1, statements.end(), does_work)) {
                pieces.back().push_back(guard(*s, observed));
                continue;
            }
            const auto *branch = s->as<IfThenElse>();
            if (branch && !branch->else_case.defined() && always_exits(branch->then_case) &&
                else_depth_ < max_else_depth) {
                const ScopedValue<int> depth(else_depth_, else_depth_ + 1);
                const Stmt then_case = guard(branch->then_case, observed);
                pieces.back().push_back(
                    IfThenElse::make(branch->condition, then_case,
                                     guard_sequence({s + 1, statements.end()}, observed)));
                break;
            }
            pieces.back().push_back(guard(*s, true));
            pieces.emplace_back();
        }
        std::vector<Stmt> result = pieces[0];
        for (size_t i = 1; i < pieces.size(); i++) {
            result.push_back(IfThenElse::make(flag_.is_set(), sequence(pieces[i])));
        }
        return sequence(result);
    }

    static constexpr int max_else_depth = 8;

    Intrinsic op_;
    PrivateFlag &flag_;
    Contains exits_;
    int else_depth_ = 0;
};

Stmt guard_whole_body(const Stmt &body, Intrinsic op, const std::string &flag_name) {
    PrivateFlag flag(flag_name);
    const Stmt guarded = guard_early_exits(body, op, flag, false);
    return flag.allocate(guarded);
}

}  // namespace

Stmt guard_early_exits(const Stmt &s, Intrinsic op, PrivateFlag &flag, bool flag_is_read_later) {
    return Guarder(op, flag).guard(s, flag_is_read_later);
}

Stmt lower_exits(const Stmt &kernel, const ControlFeatures &features, ExitLog &log) {
    const Uniformity uniformity(kernel, features);
    return rewrite_thread_body(kernel, [&](const Stmt &body) {
        const Stmt with_returns = rewrite_early_exits(
            body, uniformity, {}, [](const Stmt &s) { return as_statement(s, Intrinsic::Exit); },
            [&](const Stmt &exit, bool is_clean) {
                log.add_early_exit(exit, is_clean, uniformity);
                return is_clean ? make_statement(Intrinsic::Return) : exit;
            });
        return guard_whole_body(with_returns, Intrinsic::Exit, "lanewise.working");
    });
}

Stmt remove_returns(const Stmt &kernel) {
    return rewrite_thread_body(kernel, [](const Stmt &body) {
        return guard_whole_body(body, Intrinsic::Return, "lanewise.running");
    });
}

}  // namespace lanewise
