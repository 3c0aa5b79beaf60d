#include "ir/mutator.h"

#include "ir/kernel.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

/// Applies a function to the parts of one node, and goes no deeper.
class PartMapper : public IRMutator {
public:
    const std::function<Expr(const Expr &)> *rewrite_operand = nullptr;
    const std::function<Stmt(const Stmt &)> *rewrite_child = nullptr;

    Expr mutate(const Expr &e) override { return rewrite_operand ? (*rewrite_operand)(e) : e; }
    Stmt mutate(const Stmt &s) override { return s.defined() ? (*rewrite_child)(s) : s; }
};

}  // namespace

template <typename LetNode, typename Body>
Body Mutator::mutate_chain(Body chain) {
    struct Link {
        Body original;
        Bindings lets;  // if it is a let
        Stmt first;     // if it is a block
    };
    std::vector<Link> links;
    while (true) {
        if (const auto *let = chain.template as<LetNode>()) {
            Link link{chain, {}, {}};
            enter_let(let->name, let->value, link.lets);
            links.push_back(std::move(link));
            chain = let->body;
            continue;
        }
        if constexpr (std::is_same_v<Body, Stmt>) {
            if (const auto *block = chain.template as<Block>()) {
                links.push_back({chain, {}, mutate(block->first)});
                chain = block->rest;
                continue;
            }
        }
        break;
    }

    Body result = mutate(chain);
    for (Link &link : reverse_view(links)) {
        if (const auto *let = link.original.template as<LetNode>()) {
            leave_let(let->name, link.lets);
            const std::vector<Bindings::Binding> &lets = link.lets.list();
            const bool unchanged = result.same_as(let->body) && lets.size() == 1 &&
                                   lets[0].value.same_as(let->value) && lets[0].name == let->name;
            result = unchanged ? link.original : link.lets.wrap(result);
        } else if constexpr (std::is_same_v<Body, Stmt>) {
            const auto *block = link.original.template as<Block>();
            const bool unchanged = link.first.same_as(block->first) && result.same_as(block->rest);
            result = unchanged ? link.original : Block::make(link.first, result);
        }
    }
    return result;
}

Mutator::LetChain::LetChain(Mutator &mutator, Expr e) : mutator_(mutator), body_(std::move(e)) {
    while (const auto *let = body_.as<Let>()) {
        mutator_.enter_let(let->name, let->value, lets_);
        names_.push_back(let->name);
        body_ = Expr(let->body);
    }
}

Mutator::LetChain::~LetChain() {
    for (const std::string &name : reverse_view(names_)) {
        mutator_.leave_let(name, lets_);
    }
}

Expr Mutator::visit(const Let *op) {
    return mutate_chain<Let, Expr>(op);
}

Stmt Mutator::visit(const LetStmt *op) {
    return mutate_chain<LetStmt, Stmt>(op);
}

Stmt Mutator::visit(const Block *op) {
    return mutate_chain<LetStmt, Stmt>(op);
}

Stmt Mutator::mutate_body(const For *loop) {
    // A kernel's own produce node lies outside it, so its outermost loop has to name the Func.
    const ScopedValue<std::string> func(func_, func_.empty() ? func_of_loop(loop->name) : func_);
    return mutate(loop->body);
}

Stmt Mutator::visit(const For *op) {
    const ScopedValue<std::string> func(func_, func_.empty() ? func_of_loop(op->name) : func_);
    return IRMutator::visit(op);
}

Stmt Mutator::visit(const ProducerConsumer *op) {
    const ScopedValue<std::string> func(func_, op->is_producer ? op->name : func_);
    return IRMutator::visit(op);
}

Stmt DeviceCodeMutator::visit(const For *op) {
    return is_gpu(op->for_type) ? with_body(op, mutate_body(op)) : Mutator::visit(op);
}

Stmt DeviceCodeMutator::visit(const Allocate *op) {
    return with_body(op, mutate(op->body));
}

Expr map_operands(const Expr &e, const std::function<Expr(const Expr &)> &rewrite) {
    PartMapper mapper;
    mapper.rewrite_operand = &rewrite;
    return mapper.IRMutator::mutate(e);
}

Stmt map_children(const Stmt &s, const std::function<Stmt(const Stmt &)> &rewrite) {
    PartMapper mapper;
    mapper.rewrite_child = &rewrite;
    return mapper.IRMutator::mutate(s);
}

}  // namespace lanewise
