#include "lower/device_code.h"

namespace lanewise {

Stmt DeviceFuncMutator::visit(const For *op) {
    const ScopedValue<std::string> func(func_, func_.empty() ? func_of_loop(op->name) : func_);
    return DeviceCodeMutator::visit(op);
}

Stmt DeviceFuncMutator::visit(const ProducerConsumer *op) {
    const ScopedValue<std::string> func(func_, op->is_producer ? op->name : func_);
    return DeviceCodeMutator::visit(op);
}

void for_each_device_node(const Stmt &kernel,
                          const std::function<void(const Expr &, const std::string &)> &action) {
    struct Walker : DeviceFuncMutator {
        std::function<void(const Expr &, const std::string &)> action;

        using DeviceFuncMutator::mutate;
        Expr mutate(const Expr &e) override {
            if (e.defined()) {
                action(e, current_func());
            }
            return DeviceFuncMutator::mutate(e);
        }
    } walker;
    walker.action = action;
    walker.mutate(kernel);
}

}  // namespace lanewise
