#pragma once

#include "ir/bindings.h"

#include <functional>

namespace lanewise {

// The base classes of Lanewise's passes.

/// An IRMutator that walks a chain of lets and blocks in a loop. Splitting a wide vector makes
/// chains of a hundred thousand lets, and Halide's own mutator would overflow the stack on them.
///
/// A pass therefore sees lets through `enter_let` and `leave_let`, and an override of `mutate` is
/// called for a chain as a whole, not for each link.
class Mutator : public IRMutator {
public:
    /// Runs the pass. From outside a pass, call this and not `mutate`.
    Stmt apply(const Stmt &s) { return mutate(s); }
    Expr apply(const Expr &e) { return mutate(e); }

protected:
    /// Rewrites one let, by appending what should stand in its place to `lets`.
    virtual void enter_let(const std::string &name, const Expr &value, Bindings &lets) {
        lets.append({name, mutate(value)});
    }

    /// Called when the let's body has been rewritten. It may still change `lets`.
    virtual void leave_let(const std::string & /*name*/, Bindings & /*lets*/) {}

    /// The Func that the code being visited computes, for error messages.
    const std::string &current_func() const { return func_; }

    /// Rewrites the body of `loop`, and leaves its bounds alone.
    Stmt mutate_body(const For *loop);

    /// Rewrites the operands of `e`, without offering `e` itself to an override of `mutate`.
    Expr mutate_operands(const Expr &e) { return IRMutator::mutate(e); }
    Stmt mutate_parts(const Stmt &s) { return IRMutator::mutate(s); }

    /// The lets at the top of an expression, entered for as long as this lives. It serves a pass
    /// that walks expressions with a function of its own, to return more than an Expr.
    class LetChain {
    public:
        LetChain(Mutator &mutator, Expr e);
        LetChain(const LetChain &) = delete;
        LetChain &operator=(const LetChain &) = delete;
        ~LetChain();

        const Bindings &lets() const { return lets_; }
        const Expr &body() const { return body_; }

    private:
        Mutator &mutator_;
        std::vector<std::string> names_;
        Bindings lets_;
        Expr body_;
    };

    using IRMutator::visit;
    Expr visit(const Let *op) final;
    Stmt visit(const LetStmt *op) final;
    Stmt visit(const Block *op) final;
    Stmt visit(const For *op) override;
    Stmt visit(const ProducerConsumer *op) override;

private:
    template <typename LetNode, typename Body>
    Body mutate_chain(Body chain);

    std::string func_;
};

/// A mutator that leaves alone what the host evaluates: the extents of GPU loops and allocations.
class DeviceCodeMutator : public Mutator {
protected:
    using Mutator::visit;
    Stmt visit(const For *op) override;
    Stmt visit(const Allocate *op) override;
};

/// A mutator that knows something, a `Value`, about each variable in scope.
template <typename Value, typename Base = DeviceCodeMutator>
class ScopedMutator : public Base {
protected:
    /// Rewrites one let as `enter_let` does, and returns what is known of its variable.
    virtual Value bind_let(const std::string &name, const Expr &value, Bindings &lets) = 0;

    /// What is known of the variable of `loop`.
    virtual Value bind_loop(const For * /*loop*/) { return {}; }

    Scope<Value> &scope() { return scope_; }
    const Scope<Value> &scope() const { return scope_; }

    using Base::visit;

    Stmt visit(const For *op) override {
        const ScopedBinding<Value> variable(scope_, op->name, bind_loop(op));
        return Base::visit(op);
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) final {
        scope_.push(name, bind_let(name, value, lets));
    }

    void leave_let(const std::string &name, Bindings & /*lets*/) override { scope_.pop(name); }

private:
    Scope<Value> scope_;
};

/// The node `e`, with `rewrite` applied to its operands in the order of evaluation.
Expr map_operands(const Expr &e, const std::function<Expr(const Expr &)> &rewrite);

/// `s` with `rewrite` applied to the statements directly inside it, in order.
Stmt map_children(const Stmt &s, const std::function<Stmt(const Stmt &)> &rewrite);

}  // namespace lanewise
