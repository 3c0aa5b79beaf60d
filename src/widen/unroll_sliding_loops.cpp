#include "widen/unroll_sliding_loops.h"

#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/unique_names.h"
#include "optimize/polynomials.h"

namespace lanewise {
namespace {

constexpr int most_copies = 16;

class SlidingLoopUnroller : public DeviceCodeMutator {
public:
    explicit SlidingLoopUnroller(const std::string &thread)
        : thread_(indices_.of(Variable::make(Int(32), thread)).begin()->first) {}

private:
    using DeviceCodeMutator::visit;

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        indices_.variables.push(name, indices_.of(value));
    }

    Expr visit(const Load *op) override {
        const auto *ramp = op->index.as<Ramp>();
        const Polynomial first = indices_.of(ramp ? ramp->base : op->index);
        if (first.count(thread_) != 0) {
            for (const auto &[product, coefficient] : first) {
                if (std::abs(static_cast<int32_t>(coefficient)) < most_copies) {
                    sliding_.insert(product);
                }
            }
        }
        return DeviceCodeMutator::visit(op);
    }

    Stmt visit(const For *op) override {
        const Polynomial variable = indices_.unknown();
        indices_.variables.push(op->name, variable);
        const int outer_copies = std::exchange(copies_, 1);
        const Stmt body = mutate(op->body);
        const int64_t turns = as_const_int(extent_of(op)).value_or(most_copies + 1);
        const bool unrolls =
            sliding_.count(variable.begin()->first) != 0 && turns * copies_ <= most_copies;
        copies_ = std::max(outer_copies, unrolls ? static_cast<int>(turns) * copies_ : copies_);
        if (!unrolls) {
            return with_body(op, body);
        }
        std::vector<Stmt> copies;
        copies.reserve(static_cast<size_t>(std::max<int64_t>(turns, 0)));
        for (int turn = 0; turn < turns; turn++) {
            copies.push_back(substitute(op->name, simplify(op->min + turn), body));
        }
        return sequence(copies);
    }

    Polynomials indices_;
    std::vector<int> thread_;
    std::set<std::vector<int>> sliding_;  // the terms that move a thread's load by a few elements
    int copies_ = 1;                      // the most that any statement seen so far has become
};

}  // namespace

Stmt unroll_sliding_loops(const Stmt &body, const std::string &thread) {
    return with_unique_names(SlidingLoopUnroller(thread).apply(body));
}

}  // namespace lanewise
