#include "control/checks_to_traps.h"

#include "control/control_statements.h"
#include "control/thread_body.h"
#include "ir/bindings.h"
#include "ir/dead_lets.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

bool may_exit(const Expr &e) {
    return is_check(e) || as_intrinsic(e, Intrinsic::Exit) || as_intrinsic(e, Intrinsic::Return);
}

bool needs_a_statement(const Expr &e) {
    return may_exit(e) || is_print(e);
}

/// Whether `e` is the message of a check, or text for one.
bool is_message(const Expr &e) {
    if (const auto *let = e.as<Let>(); let && !e.type().is_handle()) {
        return is_message(let->body);
    }
    if (const auto *call = without_broadcast(e).as<Call>();
        call && call->call_type == Call::Extern && starts_with(call->name, "halide_error")) {
        return true;
    }
    return e.type().is_handle() && any_node(e, [](const Expr &node) {
               return node.as<StringImm>() || Call::as_intrinsic(node, {Call::stringify});
           });
}

Expr any_lane(const Expr &e) {
    return e.type().is_scalar() ? e : VectorReduce::make(VectorReduce::Or, e, 1);
}

/// Whether lane `to` of `e` depends on lane `from` of an operand, whose lanes start at `offset`
/// among those of all the operands.
bool feeds(const Expr &e, int operand_lanes, int offset, int from, int to) {
    const int lanes = e.type().lanes();
    if (const auto *shuffle = e.as<Shuffle>()) {
        return shuffle->indices[to] == offset + from;
    }
    if (e.as<VectorReduce>() || e.as<Reinterpret>()) {
        return from * lanes < (to + 1) * operand_lanes && to * operand_lanes < (from + 1) * lanes;
    }
    return to % operand_lanes == from;
}

/// The lanes of an operand that the lanes `mask` of `e` depend on.
Expr operand_mask(const Expr &e, const Expr &mask, int operand_lanes, int offset) {
    if (!mask.defined() || mask.type().is_scalar() ||
        (operand_lanes == e.type().lanes() && !e.as<Shuffle>())) {
        return mask;
    }
    std::vector<Expr> lanes;
    for (int from = 0; from < operand_lanes; from++) {
        std::vector<int> users;
        for (int to = 0; to < e.type().lanes(); to++) {
            if (feeds(e, operand_lanes, offset, from, to)) {
                users.push_back(to);
            }
        }
        lanes.push_back(users.empty() ? const_false() : any_lane(Shuffle::make({mask}, users)));
    }
    return concat(lanes);
}

/// True in the first lane in which the vector `e` is, and in no other.
Expr only_first_lane(const Expr &e) {
    const int lanes = e.type().lanes();
    const Expr lane = Ramp::make(0, 1, lanes);
    const Expr candidates = Select::make(e, lane, Broadcast::make(lanes, lanes));
    return lane == VectorReduce::make(VectorReduce::Min, candidates, 1);
}

/// The lane of `words` in which `chosen` is true.
Expr pick_lane(const Expr &chosen, const Expr &words) {
    if (chosen.type().lanes() != words.type().lanes()) {
        return lane_of(words, 0);
    }
    return VectorReduce::make(VectorReduce::Max,
                              Select::make(chosen, words, make_zero(words.type())), 1);
}

/// `s` without the Stores, and without the values that its Traps report if `values` is false.
Stmt only_checks(const Stmt &s, bool values) {
    if (s.as<Store>() || (!values && as_statement(s, Intrinsic::Trap))) {
        return Evaluate::make(0);
    }
    return map_children(s, [&](const Stmt &child) { return only_checks(child, values); });
}

/// Every statement gets a prelude of its own, so this mutator has to see each link of a chain.
class CheckExtractor : public IRMutator {
public:
    CheckExtractor(CheckTable *table, bool keeps_checks, std::string func)
        : table_(table), keeps_checks_(keeps_checks), func_(std::move(func)) {}

    Stmt mutate(const Stmt &s) override {
        return with_prelude([&] { return IRMutator::mutate(s); });
    }

    Expr mutate(const Expr &e) override { return extract(e, Expr()); }

private:
    using IRMutator::visit;

    template <typename Make>
    Stmt with_prelude(Make &&make) {
        const ScopedValue<std::vector<Step>> outer(prelude_, {});
        Stmt s = make();
        for (const Step &step : reverse_view(prelude_)) {
            if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
                s = LetStmt::make(let->name, let->value, s);
            } else {
                s = is_no_op(s) ? std::get<Stmt>(step) : Block::make(std::get<Stmt>(step), s);
            }
        }
        return s;
    }

    Expr bind(const Expr &value) {
        Bindings fresh;
        Expr variable = fresh.bind(value, "checked");
        for (const Bindings::Binding &let : fresh.list()) {
            prelude_.emplace_back(let);
            table_->add_variable(let.name);
        }
        return variable;
    }

    Stmt visit(const ProducerConsumer *op) override {
        const ScopedValue<std::string> func(func_, op->is_producer ? op->name : func_);
        return IRMutator::visit(op);
    }

    Stmt visit(const AssertStmt *op) override {
        add_check(op->condition, op->message, Expr());
        return Evaluate::make(0);
    }

    Stmt visit(const LetStmt *op) override {
        // Halide shares equal messages and parts of them, but a kernel has no strings.
        return is_message(op->value) ? mutate(substitute(op->name, op->value, op->body))
                                     : IRMutator::visit(op);
    }

    /// The update may be tried many times, so its checks go before it.
    Stmt visit(const Atomic *op) override {
        if (!table_ || !(has_checks_or_exits(op) || any_expression(op, is_print))) {
            return IRMutator::visit(op);
        }
        const Stmt lowered = mutate(op->body);
        const auto reads_updated_buffer = [&](const Expr &e) {
            const auto *load = e.as<Load>();
            return load && find_statement(op->body, [&](const Stmt &s) {
                               return s.as<Store>() && s.as<Store>()->name == load->name;
                           }).defined();
        };
        if (any_expression(remove_dead_lets(only_checks(lowered, false)), reads_updated_buffer)) {
            refuse(op->producer_name,
                   "has an atomic update with a require() or print() of the value that it "
                   "updates. Put that into a Func that uses it instead.");
        }
        return Block::make(remove_dead_lets(only_checks(lowered, true)),
                           CheckExtractor(nullptr, false, func_).mutate(Stmt(op)));
    }

    /// Moves the checks of `e` into the prelude. Only the lanes in `mask` are live: it is
    /// undefined, a scalar, or as wide as `e`.
    Expr extract(const Expr &e, const Expr &mask) {
        if (!e.defined() || !any_node(e, needs_a_statement)) {
            return e;
        }
        if (is_print(e)) {
            add_print(e.as<Call>()->args[0], e.type().lanes(), mask);
            return make_zero(e.type());
        }
        if (const Call *pair = Call::as_intrinsic(e, {Call::return_second});
            pair && is_print(pair->args[0])) {
            extract(pair->args[0], mask);
            return extract(pair->args[1], mask);
        }
        if (const Call *require = Call::as_intrinsic(e, {Call::require})) {
            add_check(require->args[0], require->args[2], mask);
            return extract(require->args[1], mask);
        }
        if (is_check(e)) {
            add_check(const_false(), unreachable_message(), mask);
            return make_zero(e.type());
        }
        if (may_exit(e)) {
            const Stmt exit = make_statement(Intrinsic::Exit);
            prelude_.emplace_back(mask.defined() ? IfThenElse::make(any_lane(mask), exit) : exit);
            return make_zero(e.type());
        }
        if (const auto *let = e.as<Let>()) {
            return extract_from_let(let, mask);
        }
        if (const Call *lazy = Call::as_intrinsic(e, {Call::if_then_else})) {
            return extract_from_lazy(lazy, mask);
        }
        return extract_from_operands(e, mask);
    }

    Expr extract_from_operands(const Expr &e, const Expr &mask) {

        int offset = 0;
        return map_operands(e, [&](const Expr &operand) {
            const int lanes = operand.type().lanes();
            const Expr live = operand_mask(e, mask, lanes, offset);
            offset += lanes;
            return extract(operand, live);
        });
    }

    Expr extract_from_let(const Let *op, const Expr &mask) {
        // Under a vector mask, each use of the variable has its own live lanes.
        if (is_message(op->value) || (mask.defined() && mask.type().is_vector())) {
            return extract(substitute(op->name, op->value, op->body), mask);
        }
        const Expr value = extract(op->value, mask);
        if (!table_ || !any_node(op->body, needs_a_statement)) {
            return Let::make(op->name, value, extract(op->body, mask));
        }
        return extract(substitute(op->name, bind(guard_value(mask, value)), op->body), mask);
    }

    Expr extract_from_lazy(const Call *op, const Expr &mask) {
        std::vector<Expr> args = op->args;
        if (const auto *broadcast = args[0].as<Broadcast>();
            broadcast && broadcast->value.type().is_scalar()) {
            args[0] = broadcast->value;
        }
        const Expr live = operand_mask(op, mask, args[0].type().lanes(), 0);
        args[0] = extract(args[0], live);
        if (table_) {
            args[0] = bind(guard_value(live, args[0]));
        }
        for (size_t arm = 1; arm < args.size(); arm++) {
            args[arm] = extract(args[arm], both(mask, arm == 1 ? args[0] : Not::make(args[0])));
        }
        return Call::make(op->type, op->name, args, op->call_type);
    }

    void add_check(const Expr &condition, const Expr &message, const Expr &mask) {
        if (!table_ || !keeps_checks_) {
            return;
        }
        const auto live_in = [&](const Expr &e) {
            return mask.defined() && e.type().is_scalar() ? any_lane(mask) : mask;
        };
        const Expr live = live_in(condition);
        Expr failed = both(mask, Not::make(guard_value(live, extract(condition, live))));
        if (failed.type().is_vector()) {
            failed = bind(failed);
        }
        const Stmt trap = with_prelude([&] {
            const bool by_lane =
                mask.defined() && mask.type().is_vector() && message.type().is_vector();
            const Expr shown = by_lane ? mask : Expr();
            const Expr chosen = failed.type().is_vector() ? bind(only_first_lane(failed)) : failed;
            return table_->add(extract(message, shown), [&](const Expr &words) {
                return pick_lane(chosen, guard_value(shown, words));
            });
        });
        prelude_.emplace_back(IfThenElse::make(any_lane(failed), trap));
    }

    void add_print(const Expr &text, int lanes, const Expr &mask) {
        if (!table_) {
            return;
        }
        const std::vector<Stmt> prints =
            table_->add_print(broadcast_to(extract(text, mask), lanes));
        for (int lane = 0; lane < lanes; lane++) {
            const Expr is_live = !mask.defined() || mask.type().is_scalar() ? mask
                                 : lanes == 1                               ? any_lane(mask)
                                                                            : lane_of(mask, lane);
            prelude_.emplace_back(is_live.defined() ? IfThenElse::make(is_live, prints[lane])
                                                    : prints[lane]);
        }
    }

    Expr unreachable_message() const {
        const std::string text = fmt::format("Func \"{}\" ran code that is marked so.\n", func_);
        return Call::make(Int(32), "halide_error_requirement_failed",
                          {Expr("unreachable"), Expr(text)}, Call::Extern);
    }

    CheckTable *table_;
    bool keeps_checks_;
    std::string func_;
    std::vector<Step> prelude_;  // what has to come before the statement being rewritten
};

}  // namespace

Stmt checks_to_traps(const Stmt &kernel, CheckTable *table, bool keeps_checks) {
    return rewrite_thread_body(kernel, [&](const Stmt &body) {
        return CheckExtractor(table, keeps_checks, func_of_kernel(kernel)).mutate(body);
    });
}

bool has_checks_or_exits(const Stmt &kernel) {
    return find_statement(kernel, is_assert).defined() || any_expression(kernel, may_exit);
}

}  // namespace lanewise
