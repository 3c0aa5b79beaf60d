#include "diagnose/kernel_size.h"

#include "device/profile.h"
#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class OperationCounter : public DeviceCodeMutator {
public:
    int64_t count = 0;

    using DeviceCodeMutator::mutate;

    Expr mutate(const Expr &e) override {
        if (e.defined() && !is_trivial(e)) {
            add(e.as<Let>() ? 0 : e.type().lanes(), e.as<Load>() ? e.as<Load>()->index : Expr());
            mutate_operands(e);
        }
        return e;
    }

private:
    using DeviceCodeMutator::visit;

    /// Vectors are split into fours. Gathers, scatters and atomic updates go lane by lane.
    void add(int lanes, const Expr &index) {
        const bool by_lane = is_in_atomic_ || (index.defined() && !index.as<Ramp>());
        count += by_lane ? lanes : (lanes + 3) / 4;
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        count += is_trivial(value) ? 1 : 0;
        DeviceCodeMutator::enter_let(name, value, lets);
    }

    Stmt visit(const Store *op) override {
        add(op->value.type().lanes(), op->index);
        return DeviceCodeMutator::visit(op);
    }

    Stmt visit(const Atomic *op) override {
        const ScopedValue<bool> in_atomic(is_in_atomic_, true);
        return DeviceCodeMutator::visit(op);
    }

    bool is_in_atomic_ = false;
};

}  // namespace

void KernelSize::add(const Stmt &s) {
    OperationCounter counter;
    counter.apply(s);
    operations_ += counter.count;
    if (operations_ > limit_) {
        refuse(func_,
               "has a kernel of more than {} operations once its vectors are split, which is the "
               "limit. Vectorize or unroll it by a smaller factor, or compute some of its stages "
               "in kernels of their own.",
               limit_);
    }
}

void refuse_oversized(const Stmt &kernel, const DeviceProfile &device) {
    KernelSize(kernel, device).add(kernel);
}

}  // namespace lanewise
