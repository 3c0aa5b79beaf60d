#pragma once

#include "ir/halide.h"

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
                print_single(*std::exchange(rest, nullptr));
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

    /// These get anything but a let or a block.
    virtual void print_single(const Stmt &s) = 0;
    virtual Value print_single(const Expr &e) = 0;

    /// False after a return, in a language that allows no code there.
    virtual bool is_reachable() const { return true; }

    Scope<Value> &values() { return values_; }

private:
    using Names = std::vector<const std::string *>;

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
