#include "ir/text.h"

#include "ir/bindings.h"
#include "ir/statements.h"

#include <sstream>

namespace lanewise {
namespace {

class ChainPrinter : public IRPrinter {
public:
    using IRPrinter::IRPrinter;

private:
    using IRPrinter::visit;

    void visit(const LetStmt *op) override { print_chain(op); }
    void visit(const Block *op) override { print_chain(op); }

    void print_chain(const Stmt &chain) {
        std::vector<ScopedBinding<>> variables;
        for (const Step &step : steps_of(chain)) {
            if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
                variables.emplace_back(known_type, let->name);
                stream << get_indent() << "let " << let->name << " = ";
                print_no_parens(let->value);
                stream << "\n";
            } else {
                print(std::get<Stmt>(step));
            }
        }
    }
};

}  // namespace

std::string to_text(const Stmt &s) {
    std::ostringstream text;
    ChainPrinter(text).print(s);
    return text.str();
}

}  // namespace lanewise
