#pragma once

#include "ir/forms.h"

#include <utility>

namespace lanewise {

/// The base of Lanewise's code generators. It walks chains of lets and blocks in a loop, since they
/// may be too long for the stack, and keeps the `Value` that each variable was printed as.
template <typename Value>
class KernelPrinter {
public:
    virtual ~KernelPrinter() = default;

    void print(const Stmt &s) {
        Names bound;
        for (const Stmt *rest = &s; rest && is_reachable();) {
            if (const auto *let = rest->as<LetStmt>()) {
                bind(let->name, let->value, bound);
                rest = &let->body;
            } else if (const auto *block = rest->as<Block>()) {
                print(block->first);
                rest = &block->rest;
            } else {
                print_statement(*std::exchange(rest, nullptr));
            }
        }
        unbind(bound);
    }

protected:
    Value print(const Expr &e) {
        Names bound;
        const Expr *rest = &e;
        for (; const auto *let = rest->as<Let>(); rest = &let->body) {
            bind(let->name, let->value, bound);
        }
        Value result = print_single(*rest);
        unbind(bound);
        return result;
    }

    /// It gets anything but a let.
    virtual Value print_single(const Expr &e) = 0;

    virtual void print_store(const Store *op) = 0;
    virtual void print_branch(const IfThenElse *op) = 0;
    virtual void print_loop(const For *op) = 0;
    virtual void print_barrier(const Barrier &barrier) = 0;
    virtual void print_effect(const Expr &e) = 0;
    virtual void print_compare_and_swap_loop(const CompareAndSwapLoop &swap) = 0;
    virtual void print_allocation(const Allocate *op) = 0;
    virtual void print_marker(const ProducerConsumer *op) { print(op->body); }

    /// Stops the compile at a statement that the passes should have removed.
    virtual void refuse_statement(const Stmt &s) const = 0;

    /// False after a return, in a language that allows no code there.
    virtual bool is_reachable() const { return true; }

    Scope<Value> &values() { return values_; }

private:
    using Names = std::vector<const std::string *>;

    void print_statement(const Stmt &s) {
        if (const auto *store = s.as<Store>()) {
            print_store(store);
        } else if (const auto *branch = s.as<IfThenElse>()) {
            print_branch(branch);
        } else if (const auto *loop = s.as<For>()) {
            print_loop(loop);
        } else if (const std::optional<Barrier> barrier = Barrier::match(s)) {
            print_barrier(*barrier);
        } else if (const auto *evaluate = s.as<Evaluate>()) {
            print_effect(evaluate->value);
        } else if (const std::optional<CompareAndSwapLoop> swap = CompareAndSwapLoop::match(s)) {
            print_compare_and_swap_loop(*swap);
        } else if (const auto *allocate = s.as<Allocate>()) {
            print_allocation(allocate);
        } else if (const auto *marker = s.as<ProducerConsumer>()) {
            print_marker(marker);
        } else if (!s.as<Free>()) {
            refuse_statement(s);
        }
    }

    void bind(const std::string &name, const Expr &value, Names &bound) {
        values_.push(name, print(value));
        bound.push_back(&name);
    }

    void unbind(const Names &names) {
        for (const std::string *name : reverse_view(names)) {
            values_.pop(*name);
        }
    }

    Scope<Value> values_;
};

}  // namespace lanewise
