#include "control/print_log.h"

#include "control/control_statements.h"
#include "ir/errors.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

constexpr char line_start[] = "lanewise.line_start";

Stmt print_on_host(const Expr &text) {
    return Evaluate::make(Call::make(Int(32), "halide_print", {text}, Call::Extern));
}

Expr word_of_line(int i) {
    return make_load(status_buffer, UInt(32), Variable::make(Int(32), line_start) + i);
}

}  // namespace

Stmt PrintLog::lower_prints(const Stmt &kernel) const {
    const Call *print = as_statement(kernel, Intrinsic::Print);
    if (!print) {
        return map_children(kernel, [&](const Stmt &child) { return lower_prints(child); });
    }
    Bindings lets;
    const Expr line =
        lets.bind(make_intrinsic(Intrinsic::AtomicAdd, UInt(32),
                                 {Expr(status_buffer), first_word, make_one(UInt(32))}),
                  "line");
    std::vector<Stmt> stores;
    for (const Expr &word : print->args) {
        const int place = first_word + 1 + static_cast<int>(stores.size());
        stores.push_back(make_store(status_buffer, cast<uint32_t>(word),
                                    cast<int32_t>(line) * (1 + values_per_line) + place));
    }
    return lets.wrap(IfThenElse::make(line < print_log_lines, sequence(stores)));
}

Stmt PrintLog::replay(const std::vector<Expr> &texts, const std::string &func) const {
    std::vector<Stmt> cases;
    cases.reserve(texts.size());
    for (const Expr &text : texts) {
        cases.push_back(IfThenElse::make(word_of_line(0) == static_cast<int>(cases.size()),
                                         print_on_host(text)));
    }
    const Expr count = make_load(status_buffer, UInt(32), first_word);
    const std::string line = fresh_name("lanewise.line");
    const Expr start = Variable::make(Int(32), line) * (1 + values_per_line) + (first_word + 1);
    const Expr dropped = Call::make(
        type_of<const char *>(), Call::stringify,
        {Expr("Lanewise: dropped "), cast<uint64_t>(count - print_log_lines),
         Expr(fmt::format(" lines that Func \"{}\" printed. One launch of a kernel keeps {}.\n",
                          func, print_log_lines))},
        Call::PureIntrinsic);
    return Block::make(make_loop(line, cast<int32_t>(min(count, print_log_lines)),
                                 LetStmt::make(line_start, start, sequence(cases))),
                       IfThenElse::make(count > print_log_lines, print_on_host(dropped)));
}

Expr PrintLog::value(size_t i) {
    return word_of_line(1 + static_cast<int>(i));
}

}  // namespace lanewise
