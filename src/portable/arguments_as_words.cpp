#include "portable/arguments_as_words.h"

#include "ir/expressions.h"
#include "ir/mutator.h"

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
        const Type bits = UInt(op->type.bits());
        Expr &word = words_[op->name];
        if (!word.defined()) {
            const Expr value = op->type.is_float() ? reinterpret(bits, op) : op;
            word = host_.bind(cast(Int(32), value), op->name);
        }
        if (op->type.is_bool()) {
            return word != 0;
        }
        return op->type.is_float() ? reinterpret(op->type, cast(bits, word)) : cast(op->type, word);
    }

    Expr visit(const Cast *op) override {
        const bool narrows = op->value.type().bits() == 64 && op->type.bits() < 64;
        return narrows && !any_node(op, [&](const Expr &node) { return needs_device(node); })
                   ? mutate(host_.bind(op))
                   : ScopedMutator::visit(op);
    }

    bool needs_device(const Expr &node) const {
        const auto *variable = node.as<Variable>();
        const auto *call = node.as<Call>();
        return node.type().is_vector() || node.type().is_handle() || node.as<Load>() ||
               (variable && scope().contains(variable->name)) || (call && !call->is_pure());
    }

    bool bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        return true;
    }

    Bindings &host_;

    std::map<std::string, Expr> words_;
};

}  // namespace

Stmt arguments_as_words(const Stmt &kernel, Bindings &host) {
    return ArgumentWidener(host).apply(kernel);
}

}  // namespace lanewise
