#include "atomics/race_free.h"

#include "atomics/scalarize_atomics.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

bool may_race(const Definition &stage) {
    const auto &dims = stage.schedule().dims();
    const auto &cases = stage.specializations();
    return std::any_of(dims.begin(), dims.end(),
                       [](const Dim &dim) { return !dim.is_pure() && is_gpu(dim.for_type); }) ||
           std::any_of(cases.begin(), cases.end(),
                       [](const Specialization &other) { return may_race(other.definition); });
}

class RaceFreeUpdates : public Mutator {
public:
    explicit RaceFreeUpdates(const std::set<std::string> &funcs) : funcs_(funcs) {}

private:
    using Mutator::visit;

    Stmt visit(const Atomic *op) override {
        if (!op->mutex_name.empty() || funcs_.count(op->producer_name) == 0) {
            return op;
        }
        if (is_scalarized_) {
            return op->body;
        }
        const ScopedValue<bool> scalarized(is_scalarized_, true);
        return mutate(scalarize_atomics(op));
    }

    const std::set<std::string> &funcs_;
    bool is_scalarized_ = false;
};

}  // namespace

std::set<std::string> find_race_free_funcs(const std::vector<Function> &outputs) {
    std::set<std::string> names;
    for (const auto &[name, func] : build_environment(outputs)) {
        if (std::none_of(func.updates().begin(), func.updates().end(), may_race)) {
            names.insert(name);
        }
    }
    return names;
}

Stmt remove_needless_atomics(const Stmt &kernel, const std::set<std::string> &race_free) {
    return RaceFreeUpdates(race_free).apply(kernel);
}

}  // namespace lanewise
