#include "ir/unique_names.h"

#include "ir/bindings.h"
#include "ir/mutator.h"

#include <unordered_set>

namespace lanewise {
namespace {

class LetRenamer : public ScopedMutator<std::string, Mutator> {
    using ScopedMutator::visit;

    std::string bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        const Expr renamed = mutate(value);
        // Loads and stores use a pointer by its name.
        const bool is_new = taken_.insert(name).second || value.type().is_handle();
        lets.append({is_new ? name : fresh_name(name), renamed});
        return lets.list().back().name;
    }

    std::string bind_loop(const For *loop) override {
        taken_.insert(loop->name);
        return loop->name;
    }

    Expr visit(const Variable *op) override {
        const std::string *name = scope().find(op->name);
        if (!name) {
            taken_.insert(op->name);
        }
        return name && *name != op->name ? Variable::make(op->type, *name) : op;
    }

    std::unordered_set<std::string> taken_;
};

}  // namespace

Stmt with_unique_names(const Stmt &s) {
    return LetRenamer().apply(s);
}

}  // namespace lanewise
