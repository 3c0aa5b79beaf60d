#include "offload/index_terms.h"

#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/ranges.h"

#include <algorithm>

namespace lanewise {
namespace {

using Operation = table::Term::Operation;
using TermIndex = uint32_t;

constexpr size_t max_terms = 4096;

/// Whether a term, which is an int32 or a float32, can hold each value of `type`.
bool fits_a_term(Type type) {
    return type.is_float() ? type.element_of() == Float(32)
                           : !type.is_handle() && Int(32).can_represent(type.element_of());
}

/// A term stands for all lanes of a vector.
class TermFinder : public ScopedMutator<TermIndex> {
public:
    explicit TermFinder(const Stmt &kernel)
        : memory_(find_kernel_memory(kernel)), loops_(find_kernel_loops(kernel)) {
        apply(kernel);
    }

    /// Leaves out the terms that no index depends on.
    IndexTerms result() const {
        std::vector<bool> is_needed(terms_.size());
        for (const auto &[buffer, term] : of_buffer_) {
            is_needed[term] = true;
        }
        for (size_t i = terms_.size(); i-- > 0;) {
            if (is_needed[i] && has_operands(terms_[i])) {
                is_needed[terms_[i].a] = is_needed[terms_[i].b] = is_needed[terms_[i].c] = true;
            }
        }
        IndexTerms result;
        std::vector<TermIndex> moved_to(terms_.size());
        for (size_t i = 0; i < terms_.size(); i++) {
            if (is_needed[i]) {
                moved_to[i] = result.terms.size();
                table::Term &term = result.terms.emplace_back(terms_[i]);
                if (has_operands(term)) {
                    term.a = moved_to[term.a];
                    term.b = moved_to[term.b];
                    term.c = moved_to[term.c];
                }
            }
        }
        for (const auto &[buffer, term] : of_buffer_) {
            result.of_buffer[buffer] = moved_to[term];
        }
        return result.terms.size() <= max_terms ? result : IndexTerms();
    }

private:
    using ScopedMutator::visit;

    static bool has_operands(const table::Term &term) { return term.operation > Operation::Thread; }

    TermIndex append(const table::Term &term) {
        terms_.push_back(term);
        return terms_.size() - 1;
    }

    TermIndex make(Operation operation, uint32_t a, uint32_t b = 0, bool is_float = false) {
        const table::Term term{operation, is_float ? 1U : 0U, a, b, a};
        if (operation == Operation::Remainder) {
            return append(term);
        }
        const auto [known, is_new] =
            known_.emplace(std::tuple(operation, is_float, a, b), terms_.size());
        return is_new ? append(term) : known->second;
    }

    TermIndex either(TermIndex a, TermIndex b, bool is_float = false) {
        return make(Operation::Either, a, b, is_float);
    }

    /// From `first` to `first + step * (count - 1)`.
    TermIndex sequence(TermIndex first, TermIndex step, TermIndex count, bool is_float = false) {
        const TermIndex steps = make(Operation::Subtract, count, term_of(1));
        const TermIndex length = make(Operation::Multiply, step, steps, is_float);
        return either(first, make(Operation::Add, first, length, is_float), is_float);
    }

    TermIndex constant_bounds(const Expr &e) {
        if (e.type().is_float()) {
            constexpr double infinity = std::numeric_limits<double>::infinity();
            const std::optional<double> value = as_const_float(e);
            const auto bits = [](double x) {
                return reinterpret_bits<uint32_t>(static_cast<float>(x));
            };
            return make(Operation::Range, bits(value.value_or(-infinity)),
                        bits(value.value_or(infinity)), true);
        }
        const ConstantInterval range =
            e.type().is_int_or_uint() ? ranges_.of(e) : ConstantInterval();
        return Int(32).can_represent(range) ? make(Operation::Range, range.min, range.max)
                                            : make(Operation::Range, INT32_MIN, INT32_MAX);
    }

    template <typename Node>
    std::optional<TermIndex> binary(const Expr &e, Operation operation) {
        const Node *node = e.as<Node>();
        if (!node) {
            return std::nullopt;
        }
        const TermIndex a = term_of(node->a);
        return make(operation, a, term_of(node->b), e.type().is_float());
    }

    std::optional<TermIndex> arithmetic(const Expr &e) {
        for (const std::optional<TermIndex> &term :
             {binary<Add>(e, Operation::Add), binary<Sub>(e, Operation::Subtract),
              binary<Mul>(e, Operation::Multiply), binary<Div>(e, Operation::Divide),
              binary<Min>(e, Operation::Min), binary<Max>(e, Operation::Max)}) {
            if (term) {
                return term;
            }
        }
        return e.type().is_float() ? std::nullopt : binary<Mod>(e, Operation::Remainder);
    }

    TermIndex any_lane_of(const std::vector<Expr> &vectors) {
        TermIndex result = term_of(vectors[0]);
        for (const Expr &vector : vectors) {
            result = either(result, term_of(vector), vector.type().is_float());
        }
        return result;
    }

    TermIndex choice(const Expr &condition, const Expr &if_true, const Expr &if_false) {
        if (const auto *broadcast = condition.as<Broadcast>()) {
            return choice(broadcast->value, if_true, if_false);
        }
        TermIndex yes = term_of(if_true), no = term_of(if_false);
        const bool is_float = if_true.type().is_float();
        Expr left, right;
        if (const auto *less = condition.as<LT>()) {
            left = less->a;
            right = less->b;
        } else if (const auto *at_most = condition.as<LE>()) {
            left = at_most->b;
            right = at_most->a;
            std::swap(yes, no);
        }
        if (!left.defined() || left.type().element_of() != Int(32)) {
            return either(yes, no, is_float);
        }
        const TermIndex minuend = term_of(left);
        const TermIndex difference = make(Operation::Subtract, minuend, term_of(right));
        return append({Operation::IfNegative, is_float ? 1U : 0U, difference, yes, no});
    }

    /// Halide's abs gives a uint32, which a cast then takes back.
    TermIndex magnitude(const Expr &value) {
        const TermIndex term = term_of(value);
        return make(Operation::Max, term, make(Operation::Subtract, term_of(0), term));
    }

    TermIndex rounded(const Expr &value, bool is_float) {
        const TermIndex term = term_of(value);
        return make(Operation::Round, term, term, is_float);
    }

    TermIndex term_of_call(const Call *call) {
        const bool is_float = call->type.is_float();
        const std::vector<Expr> &args = call->args;
        if (intrinsic_of(call) == Intrinsic::Argument) {
            return make(Operation::Word, *as_const_int(args[0]), 0, is_float);
        }
        if (call->is_intrinsic(Call::if_then_else) && args.size() == 3) {
            return choice(args[0], args[1], args[2]);
        }
        if (call->is_intrinsic(Call::round) || call->name == "floor_f32" ||
            call->name == "ceil_f32" || call->name == "trunc_f32") {
            return rounded(args[0], true);
        }
        if (is_float || args.size() != 2) {
            return constant_bounds(call);
        }
        const auto of_both = [&](Operation operation, const Expr &b) {
            const TermIndex a = term_of(args[0]);
            return make(operation, a, term_of(b));
        };
        if (call->is_intrinsic({Call::widening_add, Call::widen_right_add})) {
            return of_both(Operation::Add, args[1]);
        }
        if (call->is_intrinsic({Call::widening_sub, Call::widen_right_sub})) {
            return of_both(Operation::Subtract, args[1]);
        }
        if (call->is_intrinsic({Call::widening_mul, Call::widen_right_mul})) {
            return of_both(Operation::Multiply, args[1]);
        }
        const bool is_left = call->is_intrinsic({Call::shift_left, Call::widening_shift_left});
        if (is_left || call->is_intrinsic(Call::shift_right)) {
            const ConstantInterval shift = ranges_.of(args[1]);
            if (shift.is_single_point() && shift.min >= 0 && shift.min < 31) {
                return of_both(is_left ? Operation::Multiply : Operation::Divide, 1 << shift.min);
            }
        }
        return constant_bounds(call);
    }

    /// The runtime knows only how an int32 wraps.
    bool may_wrap_narrowly(const Expr &e) const {
        if (e.type().bits() == 32 || e.as<Variable>() || e.as<Let>()) {
            return false;
        }
        std::vector<ConstantInterval> operands;
        for (const Expr &operand : operands_of(e)) {
            operands.push_back(operand.type().is_int_or_uint() ? ranges_.of(operand)
                                                               : ConstantInterval());
        }
        return operands.empty() ||
               !e.type().element_of().can_represent(range_of_operation(e, operands));
    }

    TermIndex term_of(const Expr &e) {
        if (!fits_a_term(e.type()) || may_wrap_narrowly(e)) {
            return constant_bounds(e);
        }
        const bool is_float = e.type().is_float();
        if (e.as<Let>()) {
            const LetChain chain(*this, e);
            return term_of(chain.body());
        }
        if (const auto *variable = e.as<Variable>()) {
            return scope().get(variable->name);
        }
        if (const auto *broadcast = e.as<Broadcast>()) {
            return term_of(broadcast->value);
        }
        if (const auto *ramp = e.as<Ramp>()) {
            const TermIndex base = term_of(ramp->base), stride = term_of(ramp->stride);
            return sequence(base, stride, term_of(ramp->lanes), is_float);
        }
        if (const auto *select = e.as<Select>()) {
            return choice(select->condition, select->true_value, select->false_value);
        }
        if (const auto *shuffle = e.as<Shuffle>()) {
            return any_lane_of(shuffle->vectors);
        }
        if (const auto *conversion = e.as<Cast>()) {
            const Call *absolute = Call::as_intrinsic(conversion->value, {Call::abs});
            if (absolute && !is_float && absolute->args[0].type().element_of() == Int(32)) {
                return magnitude(absolute->args[0]);
            }
            return fits_a_term(conversion->value.type()) ? rounded(conversion->value, is_float)
                                                         : constant_bounds(e);
        }
        if (const auto *call = e.as<Call>()) {
            return term_of_call(call);
        }
        const std::optional<TermIndex> term = arithmetic(e);
        return term ? *term : constant_bounds(e);
    }

    TermIndex bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        const TermIndex term = term_of(value);
        ranges_.variables().push(name, ranges_.of(value));
        return term;
    }

    void leave_let(const std::string &name, Bindings &lets) override {
        ranges_.variables().pop(name);
        ScopedMutator::leave_let(name, lets);
    }

    TermIndex bind_loop(const For *loop) override {
        for (uint32_t axis = 0; axis < loops_.blocks.size(); axis++) {
            if (loop == loops_.blocks[axis] || loop == loops_.threads[axis]) {
                return make(loop == loops_.blocks[axis] ? Operation::Block : Operation::Thread,
                            axis);
            }
        }
        const TermIndex first = term_of(loop->min), count = term_of(extent_of(loop));
        return sequence(first, term_of(1), count);
    }

    void note_access(const std::string &buffer, const Expr &index) {
        if (memory_.find_buffer(buffer)) {
            const TermIndex term = term_of(index);
            TermIndex &all = of_buffer_.emplace(buffer, term).first->second;
            all = all == term ? all : either(all, term);
        }
    }

    Expr visit(const Load *op) override {
        note_access(op->name, op->index);
        return ScopedMutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        note_access(op->name, op->index);
        return ScopedMutator::visit(op);
    }

    Expr visit(const Call *op) override {
        if (const std::string *buffer = atomic_buffer(op)) {
            note_access(*buffer, op->args[1]);
        }
        return ScopedMutator::visit(op);
    }

    KernelMemory memory_;
    KernelLoops loops_;
    Ranges ranges_;
    std::vector<table::Term> terms_;
    std::map<std::tuple<Operation, bool, uint32_t, uint32_t>, TermIndex> known_;
    std::map<std::string, TermIndex> of_buffer_;
};

}  // namespace

IndexTerms find_index_terms(const Stmt &kernel) {
    return TermFinder(kernel).result();
}

}  // namespace lanewise
