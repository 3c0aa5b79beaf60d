#include "offload/host_facts.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/statements.h"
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

bool is_new_buffer(const Expr &e) {
    return e.as<Call>() && e.as<Call>()->name == Call::buffer_init;
}

/// What constraints such as `dim(1).set_stride(dim(1).stride() / 16 * 16)` say of their variables.
/// Halide leaves only an assertion of them.
std::map<std::string, ModulusRemainder> constraints_in(const Stmt &pipeline) {
    std::map<std::string, ModulusRemainder> constraints;
    for_each_statement(pipeline, [&](const Stmt &s) {
        const auto *check = s.as<AssertStmt>();
        const Call *error = check ? check->message.as<Call>() : nullptr;
        const Expr any = Variable::make(Int(32), "*");
        std::vector<Expr> parts;
        if (error && error->name == "halide_error_constraint_violated" &&
            expr_match(any % any == any, check->condition, parts) && parts[0].as<Variable>() &&
            is_positive_const(parts[1]) && is_const(parts[2])) {
            constraints[parts[0].as<Variable>()->name] = {as_const_int(parts[1]).value_or(1),
                                                          as_const_int(parts[2]).value_or(0)};
        }
    });
    return constraints;
}

class KernelRewriter : public Mutator {
public:
    explicit KernelRewriter(const Stmt &pipeline) : facts_(constraints_in(pipeline)) {}

    std::function<bool(const For *)> is_kernel;
    std::function<Stmt(const For *, HostFacts &)> rewrite;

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

HostFacts::Within::Within(HostFacts &facts, Bindings lets) : facts_(facts), lets_(std::move(lets)) {
    for (const auto &[name, value] : lets_.list()) {
        facts_.push(name, value);
    }
}

HostFacts::Within::~Within() {
    for (const Bindings::Binding &let : reverse_view(lets_.list())) {
        facts_.pop(let.name);
    }
}

void HostFacts::push(const std::string &name, const Expr &value) {
    ArgumentFacts facts = of(value);
    if (const auto known = constraints_.find(name);
        known != constraints_.end() && comes_from_caller(value)) {
        facts.proven = known->second;
        facts.likely = known->second.remainder == 0 ? facts.likely : known->second;
    }
    lets_.push(name, value);
    proven_.push(name, facts.proven);
    likely_.push(name, facts.likely);
}

void HostFacts::pop(const std::string &name) {
    lets_.pop(name);
    proven_.pop(name);
    likely_.pop(name);
}

void HostFacts::note_allocated_buffers(KernelArguments &arguments) const {
    for (KernelArguments::BufferArgument &buffer : arguments.buffers) {
        const Expr *value = lets_.find(buffer.name + ".buffer");
        buffer.is_aligned |= value && value->defined() && any_node(*value, is_new_buffer);
    }
}

std::vector<ArgumentFacts> HostFacts::of_words(const KernelArguments &arguments) const {
    std::vector<ArgumentFacts> facts(table::first_offset_word);
    for (const KernelArguments::BufferArgument &buffer : arguments.buffers) {
        const ModulusRemainder whole_blocks(table::range_alignment / buffer.element_bytes, 0);
        facts.push_back({buffer.is_aligned ? whole_blocks : ModulusRemainder(), round_number});
    }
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

Stmt rewrite_kernels_with_facts(const Stmt &s, const std::function<bool(const For *)> &is_kernel,
                                const std::function<Stmt(const For *, HostFacts &)> &rewrite) {
    KernelRewriter rewriter(s);
    rewriter.is_kernel = is_kernel;
    rewriter.rewrite = rewrite;
    return rewriter.apply(s);
}

}  // namespace lanewise
