#include "control/refuse_printing.h"

#include "ir/errors.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class PrintFinder : public Mutator {
    using Mutator::visit;

    Expr visit(const Call *op) override {
        if (op->name == "halide_print") {
            refuse(current_func(), "calls print() in a GPU kernel, which can't print. Remove the "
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
};

}  // namespace

void refuse_printing(const Stmt &kernel) {
    PrintFinder().apply(kernel);
}

}  // namespace lanewise
