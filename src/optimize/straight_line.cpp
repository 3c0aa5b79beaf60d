#include "optimize/straight_line.h"

namespace lanewise {

Stmt assemble(const std::vector<Step> &steps) {
    Stmt rest;
    for (const Step &step : reverse_view(steps)) {
        if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
            rest = LetStmt::make(let->name, let->value, rest);
        } else {
            rest = rest.defined() ? Block::make(std::get<Stmt>(step), rest) : std::get<Stmt>(step);
        }
    }
    return rest;
}

}  // namespace lanewise
