#include "offload/argument_names.h"

#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "table/kernel_table.h"

#include <fmt/ranges.h>

namespace lanewise {
namespace {

/// The value to print in place of `variable`, or null. A field of a buffer keeps its name.
const Expr *definition_of(const Variable *variable, const Scope<Expr> &lets) {
    const Expr *value = lets.find(variable->name);
    if (!value || !value->defined()) {
        return nullptr;
    }
    const auto *call = value->as<Call>();
    return call && call->call_type == Call::Extern ? nullptr : value;
}

/// Inlines the host's lets, for as long as the result can be read at a glance.
class InlineLets : public Mutator {
public:
    explicit InlineLets(const Scope<Expr> &lets) : lets_(lets) {}

    bool is_too_long() const { return nodes_left_ < 0; }

    using Mutator::mutate;
    Expr mutate(const Expr &e) override {
        const auto *variable = e.as<Variable>();
        const Expr *value = variable ? definition_of(variable, lets_) : nullptr;
        if (--nodes_left_ < 0) {
            return e;
        }
        return value ? mutate(*value) : mutate_operands(e);
    }

private:
    const Scope<Expr> &lets_;
    int nodes_left_ = 20;
};

/// The arguments and loop variables that `e` is computed from.
std::set<std::string> sources_of(const Expr &e, const Scope<Expr> &lets) {
    std::set<std::string> sources, expanded;
    for (std::vector<Expr> pending{e}; !pending.empty();) {
        const Expr next = pending.back();
        pending.pop_back();
        for_each_node(next, [&](const Expr &node) {
            const auto *variable = node.as<Variable>();
            if (!variable || !expanded.insert(variable->name).second) {
                return;
            }
            if (const Expr *value = definition_of(variable, lets)) {
                pending.push_back(*value);
            } else if (variable->param.defined() || lets.contains(variable->name)) {
                sources.insert(variable->name);
            }
        });
    }
    return sources;
}

}  // namespace

const std::string &ArgumentNames::operator()(int word) {
    std::string &name = names_[word];
    if (name.empty()) {
        name = name_of(static_cast<uint32_t>(word));
    }
    return name;
}

std::string ArgumentNames::name_of(uint32_t word) const {
    if (word < table::first_offset_word) {
        return fmt::format("the first block in {}", "xyz"[word - table::first_block_word]);
    }
    if (word < arguments_.first_own_word()) {
        return "the offset of " + arguments_.buffers[word - table::first_offset_word].name;
    }
    const Expr &value = arguments_.words[word - arguments_.first_own_word()];
    InlineLets inliner(lets_);
    const Expr inlined = inliner.apply(value);
    if (inliner.is_too_long()) {
        return fmt::format("a function of ({})", fmt::join(sources_of(value, lets_), ", "));
    }
    return inlined.as<Variable>() ? inlined.as<Variable>()->name : fmt::to_string(inlined);
}

std::vector<std::string> ArgumentNames::describe(const Assumptions &assumptions) {
    std::vector<std::string> conditions;
    conditions.reserve(assumptions.size());
    for (const auto &[word, modulus, remainder] : assumptions) {
        const std::string excess = remainder == 0 ? "" : fmt::format("{} more than ", remainder);
        conditions.push_back(
            fmt::format("{} is {}a multiple of {}", (*this)(word), excess, modulus));
    }
    return conditions;
}

}  // namespace lanewise
