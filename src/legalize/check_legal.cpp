#include "legalize/check_legal.h"

#include "ir/bindings.h"
#include "ir/errors.h"

#include <algorithm>

namespace lanewise {
namespace {

class CheckLegal : public IRGraphVisitor {
public:
    explicit CheckLegal(const LaneLimits &limits) : limits_(limits) {}

private:
    using IRGraphVisitor::include;
    using IRGraphVisitor::visit;

    static void expect(bool holds, const Expr &e, const char *otherwise) {
        if (!holds) {
            internal_error("after legalization, {} {}", e, otherwise);
        }
    }

    void include(const Expr &e) override {
        expect(!e.as<Shuffle>(), e, "is not the value of a let");
        include_let_value(e);
    }

    void include_let_value(const Expr &e) {
        expect(limits_.allows(e.type().lanes()), e, "has too many lanes");
        IRGraphVisitor::include(e);
    }

    template <typename LetNode>
    void visit_chain(const LetNode *op) {
        for (; op->body.template as<LetNode>(); op = op->body.template as<LetNode>()) {
            include_let_value(op->value);
        }
        include_let_value(op->value);
        include(op->body);
    }

    void visit(const Let *op) override { visit_chain(op); }
    void visit(const LetStmt *op) override { visit_chain(op); }
    void visit(const VectorReduce *op) override { expect(false, op, "is still a reduction"); }

    void visit(const Ramp *op) override {
        expect(op->base.type().is_scalar(), op, "is nested");
        IRGraphVisitor::visit(op);
    }

    void visit(const Broadcast *op) override {
        expect(op->value.type().is_scalar(), op, "is nested");
        IRGraphVisitor::visit(op);
    }

    void visit(const Shuffle *op) override {
        expect(std::all_of(op->vectors.begin(), op->vectors.end(), is_trivial), op,
               "has a source that is not bound");
        IRGraphVisitor::visit(op);
    }

    void visit(const Call *op) override {
        expect(!op->is_intrinsic(Call::if_then_else) || op->args[0].type().is_scalar(), op,
               "has a condition for each lane");
        IRGraphVisitor::visit(op);
    }

    const LaneLimits &limits_;
};

}  // namespace

void check_legal(const Stmt &kernel, const LaneLimits &limits) {
    CheckLegal checker(limits);
    kernel.accept(&checker);
}

}  // namespace lanewise
