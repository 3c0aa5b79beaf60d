#include "atomics/float_atomics.h"

#include "atomics/atomic_update.h"
#include "ir/forms.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

/// A swap works on integers, and a shared array has one type. So a buffer has sums or swaps.
std::set<std::string> buffers_with_only_sums(const Stmt &kernel) {
    std::set<std::string> summed, swapped;
    for_each_statement(kernel, [&](const Stmt &s) {
        const std::optional<AtomicUpdate> update = AtomicUpdate::match(s);
        if (update && update->operand.type().is_float()) {
            (update->op == Intrinsic::AtomicAdd ? summed : swapped).insert(update->buffer);
        } else if (const std::optional<CompareAndSwapLoop> loop = CompareAndSwapLoop::match(s)) {
            swapped.insert(loop->load()->name);
        }
    });
    for (const std::string &name : swapped) {
        summed.erase(name);
    }
    return summed;
}

class FloatAtomicExpander : public Mutator {
public:
    explicit FloatAtomicExpander(std::set<std::string> kept) : kept_(std::move(kept)) {}

    using Mutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using Mutator::visit;

    Stmt visit(const Evaluate *op) override {
        std::optional<AtomicUpdate> update = AtomicUpdate::match(op);
        if (!update || !update->operand.type().is_float() || kept_.count(update->buffer) != 0) {
            return op;
        }
        const Type type = update->operand.type();
        Bindings lets;
        const Expr element = make_load(update->buffer, type, lets.bind(update->index, "index"));
        update->operand = lets.bind(update->operand, "operand");
        const std::string old = fresh_name("old");
        return lets.wrap(CompareAndSwapLoop{
            current_func(), old, element, {}, update->applied_to(Variable::make(type, old))}
                             .make());
    }

    std::set<std::string> kept_;
};

}  // namespace

bool has_float_sums(const Stmt &kernel) {
    return !buffers_with_only_sums(kernel).empty();
}

Stmt expand_float_atomics(const Stmt &kernel, const DeviceProfile &device) {
    return FloatAtomicExpander(device.has_float_atomics ? buffers_with_only_sums(kernel)
                                                        : std::set<std::string>())
        .apply(kernel);
}

}  // namespace lanewise
