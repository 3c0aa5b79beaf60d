#include "offload/host_facts.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "table/kernel_table.h"

namespace lanewise {
namespace {

/// The guess for a size, stride or offset that the caller of the pipeline picks.
const ModulusRemainder round_number(1024, 0);

bool comes_from_caller(const Expr &value) {
    const auto *call = value.as<Call>();
    return call && (call->name == Call::buffer_get_min || call->name == Call::buffer_get_extent ||
                    call->name == Call::buffer_get_stride);
}

class KernelRewriter : public Mutator {
public:
    std::function<bool(const For *)> is_kernel;
    std::function<Stmt(const For *, const HostFacts &)> rewrite;

    using Mutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using Mutator::visit;

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, value});
        facts_.push(name, value);
    }

    void leave_let(const std::string &name, Bindings & /*lets*/) override { facts_.pop(name); }

    Stmt visit(const For *op) override {
        if (is_kernel(op)) {
            return rewrite(op, facts_);
        }
        facts_.push(op->name, Expr());
        Stmt result = Mutator::visit(op);
        facts_.pop(op->name);
        return result;
    }

    HostFacts facts_;
};

}  // namespace

void HostFacts::push(const std::string &name, const Expr &value) {
    const ArgumentFacts facts = of(value);
    lets_.push(name, value);
    proven_.push(name, facts.proven);
    likely_.push(name, facts.likely);
}

void HostFacts::pop(const std::string &name) {
    lets_.pop(name);
    proven_.pop(name);
    likely_.pop(name);
}

std::vector<ArgumentFacts> HostFacts::of_words(const KernelArguments &arguments) const {
    std::vector<ArgumentFacts> facts(table::first_offset_word);
    facts.resize(arguments.first_own_word(), {ModulusRemainder(), round_number});
    for (const Expr &word : arguments.words) {
        facts.push_back(of(word));
    }
    return facts;
}

ArgumentFacts HostFacts::of(const Expr &value) const {
    if (!value.defined() || value.type() != Int(32)) {
        return {};
    }
    if (comes_from_caller(value)) {
        return {ModulusRemainder(), round_number};
    }
    Scope<ModulusRemainder> guesses;
    guesses.set_containing_scope(&likely_);
    any_node(value, [&](const Expr &node) {
        const auto *variable = node.as<Variable>();
        if (variable && !guesses.contains(variable->name)) {
            guesses.push(variable->name, round_number);
        }
        return false;
    });
    return {modulus_remainder(value, proven_), modulus_remainder(value, guesses)};
}

Stmt rewrite_kernels_with_facts(
    const Stmt &s, const std::function<bool(const For *)> &is_kernel,
    const std::function<Stmt(const For *, const HostFacts &)> &rewrite) {
    KernelRewriter rewriter;
    rewriter.is_kernel = is_kernel;
    rewriter.rewrite = rewrite;
    return rewriter.apply(s);
}

}  // namespace lanewise
