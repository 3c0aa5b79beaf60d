#include "portable/arguments_as_words.h"

#include "ir/expressions.h"
#include "ir/kernel.h"

namespace lanewise {
namespace {

class ArgumentWidener : public DeviceCodeMutator {
public:
    explicit ArgumentWidener(Bindings &host) : host_(host) {}

private:
    using DeviceCodeMutator::visit;

    Expr visit(const Variable *op) override {
        if (op->type.bits() >= 32 || bound_.contains(op->name)) {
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
                   : DeviceCodeMutator::visit(op);
    }

    bool needs_device(const Expr &node) const {
        const auto *variable = node.as<Variable>();
        const auto *call = node.as<Call>();
        return node.type().is_vector() || node.type().is_handle() || node.as<Load>() ||
               (variable && bound_.contains(variable->name)) || (call && !call->is_pure());
    }

    Stmt visit(const For *op) override {
        const ScopedBinding<> binding(bound_, op->name);
        return DeviceCodeMutator::visit(op);
    }

    template <typename LetNode>
    auto visit_let(const LetNode *op) -> decltype(op->body) {
        const Expr value = mutate(op->value);
        const ScopedBinding<> binding(bound_, op->name);
        const auto body = mutate(op->body);
        if (value.same_as(op->value) && body.same_as(op->body)) {
            return op;
        }
        return LetNode::make(op->name, value, body);
    }

    Expr visit(const Let *op) override { return visit_let(op); }
    Stmt visit(const LetStmt *op) override { return visit_let(op); }

    Bindings &host_;
    Scope<> bound_;
    std::map<std::string, Expr> words_;
};

}  // namespace

Stmt arguments_as_words(const Stmt &kernel, Bindings &host) {
    return ArgumentWidener(host).mutate(kernel);
}

}  // namespace lanewise
