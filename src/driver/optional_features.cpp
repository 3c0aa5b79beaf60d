#include "driver/optional_features.h"

#include "atomics/combine_atomics.h"
#include "atomics/float_atomics.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "matrices/tiles.h"

namespace lanewise {
namespace {

const Call *question_in(const Stmt &s, Intrinsic question) {
    return s.as<IfThenElse>() ? as_intrinsic(s.as<IfThenElse>()->condition, question) : nullptr;
}

bool asks_the_device(const Stmt &s) {
    return question_in(s, Intrinsic::HasFullSubgroups) || question_in(s, Intrinsic::HasMatrices);
}

class BranchChooser : public Mutator {
public:
    explicit BranchChooser(const DeviceProfile &device) : device_(device) {}

private:
    using Mutator::visit;

    Stmt visit(const IfThenElse *op) override {
        if (!asks_the_device(op)) {
            return Mutator::visit(op);
        }
        const bool holds =
            question_in(op, Intrinsic::HasMatrices) ? device_.has_matrices : device_.has_subgroups;
        const Stmt arm = holds ? op->then_case : op->else_case;
        return arm.defined() ? mutate(arm) : Evaluate::make(0);
    }

    /// Halide copies the question into the conditions under which it skips a stage.
    Expr visit(const Call *op) override {
        return intrinsic_of(op) == Intrinsic::HasMatrices ? make_bool(device_.has_matrices)
                                                          : Mutator::visit(op);
    }

    Expr visit(const Load *op) override {
        used_.insert(op->name);
        return Mutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        used_.insert(op->name);
        return Mutator::visit(op);
    }

    // This is how an intrinsic names an array.
    Expr visit(const StringImm *op) override {
        used_.insert(op->value);
        return op;
    }

    Stmt visit(const Free *op) override {
        return used_.count(op->name) != 0 ? op : Evaluate::make(0);
    }

    Stmt visit(const Allocate *op) override {
        const Stmt body = mutate(op->body);
        return used_.count(op->name) != 0 ? with_body(op, body) : body;
    }

    const DeviceProfile &device_;
    std::set<std::string> used_;
};

}  // namespace

std::vector<DeviceProfile> feature_levels(const Stmt &kernel, const DeviceProfile &device) {
    int least_subgroup_size = 0;
    for_each_statement(kernel, [&](const Stmt &s) {
        if (const Call *question = question_in(s, Intrinsic::HasFullSubgroups)) {
            least_subgroup_size =
                std::max<int>(least_subgroup_size, as_const_int(question->args[0]).value_or(1));
        }
    });
    const bool uses_subgroups =
        least_subgroup_size > 0 || !combine_atomics_in_subgroups(kernel, device).same_as(kernel);
    const bool uses_float_atomics = device.has_float_atomics && has_float_sums(kernel);

    std::vector<DeviceProfile> levels;
    const auto add = [&](bool has_matrices, bool has_subgroups, bool has_float_atomics) {
        DeviceProfile &level = levels.emplace_back(device);
        level.has_matrices = has_matrices;
        level.has_subgroups = has_subgroups;
        level.has_float_atomics = has_float_atomics;
        level.least_subgroup_size = has_matrices ? 1 : has_subgroups ? least_subgroup_size : 0;
    };
    if (const std::optional<MatrixTiles> tiles = MatrixTiles::find(kernel);
        tiles && BlockShape(kernel).size() == tiles->threads) {
        add(true, false, false);
    }
    // Phones have subgroups and no float atomics. The opposite is too rare for a variant.
    if (uses_float_atomics) {
        add(false, uses_subgroups, true);
    }
    if (uses_subgroups) {
        add(false, true, false);
    }
    add(false, false, false);
    return levels;
}

Stmt choose_branches(const Stmt &kernel, const DeviceProfile &device) {
    return find_statement(kernel, asks_the_device).defined() ? BranchChooser(device).apply(kernel)
                                                             : kernel;
}

}  // namespace lanewise
