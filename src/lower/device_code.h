#pragma once

#include "ir/kernel.h"

namespace lanewise {

/// A DeviceCodeMutator that knows which Func it is in, for error messages.
class DeviceFuncMutator : public DeviceCodeMutator {
protected:
    using DeviceCodeMutator::visit;
    Stmt visit(const For *op) override;
    Stmt visit(const ProducerConsumer *op) override;

    const std::string &current_func() const { return func_; }

private:
    std::string func_;
};

/// Calls `action` on each expression node that the device evaluates, with the name of its Func.
void for_each_device_node(const Stmt &kernel,
                          const std::function<void(const Expr &, const std::string &)> &action);

}  // namespace lanewise
