#include "printers/widen_arguments.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/subwords.h"
#include "ir/words.h"

namespace lanewise {
namespace {

class ArgumentWidener : public ScopedMutator<bool> {
public:
    explicit ArgumentWidener(Bindings &host) : host_(host) {}

private:
    using ScopedMutator::visit;

    Expr visit(const Variable *op) override {
        if (op->type.bits() >= 32 || scope().contains(op->name)) {
            return op;
        }
        Expr &word = words_[op->name];
        if (!word.defined()) {
            word = host_.bind(as_bits_of(Int(32), to_words(op)[0]), op->name);
        }
        return from_words(op->type, {word});
    }

    Expr visit(const Cast *op) override {
        const bool narrows = op->value.type().bits() == 64 && op->type.bits() < 64;
        return narrows && !any_node(op, [&](const Expr &node) { return needs_device(node); })
                   ? mutate(host_.bind(op))
                   : ScopedMutator::visit(op);
    }

    bool needs_device(const Expr &node) const {
        const auto *variable = node.as<Variable>();

        return node.type().is_vector() || node.type().is_handle() || node.as<Load>() ||
               (variable && scope().contains(variable->name)) || has_own_side_effect(node);
    }

    bool bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        return true;
    }

    Bindings &host_;

    std::map<std::string, Expr> words_;
};

}  // namespace

Stmt widen_arguments(const Stmt &kernel, Bindings &host) {
    return ArgumentWidener(host).apply(kernel);
}

}  // namespace lanewise
