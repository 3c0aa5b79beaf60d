#include "control/refuse_printing.h"

#include "control/control_statements.h"
#include "ir/errors.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class PrintFinder : public Mutator {
public:
    explicit PrintFinder(bool can_print) : can_print_(can_print) {}

private:
    using Mutator::visit;

    Expr visit(const Call *op) override {
        if (is_print(op) && !can_print_) {
            refuse(current_func(), "calls print() in a GPU kernel, and only those for Vulkan and "
                                   "Metal can print. Remove the "
                                   "call, or compute the Func that makes it on the host.");
        }
        if (op->name == Call::trace) {
            const auto *traced = op->args[0].as<StringImm>();
            refuse(traced ? traced->value : current_func(),
                   "is traced in a GPU kernel, which can't trace. Turn its tracing off, or compute "
                   "it and the Funcs that load from it on the host.");
        }
        return Mutator::visit(op);
    }

    bool can_print_;
};

}  // namespace

void refuse_printing(const Stmt &kernel, bool can_print) {
    PrintFinder(can_print).apply(kernel);
}

}  // namespace lanewise
