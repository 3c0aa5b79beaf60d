#pragma once

#include "ir/halide.h"

namespace lanewise::test {

/// Every node of one kind in `s`, in program order. A shared node is listed once.
template <typename Node>
std::vector<const Node *> nodes_in(const Stmt &s) {
    struct Finder : IRGraphVisitor {
        std::vector<const Node *> found;

        using IRGraphVisitor::visit;
        void visit(const Node *op) override {
            found.push_back(op);
            IRGraphVisitor::visit(op);
        }
    } finder;
    s.accept(&finder);
    return finder.found;
}

}  // namespace lanewise::test
