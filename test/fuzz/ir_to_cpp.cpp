#include "fuzz/ir_to_cpp.h"

#include "ir/errors.h"
#include "ir/expressions.h"

#include <fmt/ranges.h>

#include <map>

namespace lanewise::test {
namespace {

std::string type_code(Type type) {
    const char *maker = type.is_float() ? "Float" : type.is_int() ? "Int" : "UInt";
    return fmt::format("{}({}, {})", maker, type.bits(), type.lanes());
}

const std::map<IRNodeType, const char *> plain_nodes = {
    {IRNodeType::Add, "Add"}, {IRNodeType::Sub, "Sub"},      {IRNodeType::Mul, "Mul"},
    {IRNodeType::Div, "Div"}, {IRNodeType::Mod, "Mod"},      {IRNodeType::Min, "Min"},
    {IRNodeType::Max, "Max"}, {IRNodeType::EQ, "EQ"},        {IRNodeType::NE, "NE"},
    {IRNodeType::LT, "LT"},   {IRNodeType::LE, "LE"},        {IRNodeType::GT, "GT"},
    {IRNodeType::GE, "GE"},   {IRNodeType::And, "And"},      {IRNodeType::Or, "Or"},
    {IRNodeType::Not, "Not"}, {IRNodeType::Select, "Select"}};

class CppPrinter {
public:
    std::string print(const Stmt &s) {
        const std::string program = code_of(s);
        return fmt::format("{}const Stmt program = {};\n", definitions_, program);
    }

private:
    std::string name_of(const Expr &e) {
        if (!names_.count(e.get())) {
            const std::string code = code_of(e);
            const std::string name = fmt::format("e{}", names_.size());
            definitions_ += fmt::format("const Expr {} = {};\n", name, code);
            names_[e.get()] = name;
        }
        return names_[e.get()];
    }

    std::string code_of(const Expr &e) {
        std::vector<std::string> names;
        for (const Expr &operand : operands_of(e)) {
            names.push_back(name_of(operand));
        }
        const std::string operands = fmt::to_string(fmt::join(names, ", "));
        const std::string type = type_code(e.type());
        switch (e.node_type()) {
        case IRNodeType::IntImm:
            return fmt::format("IntImm::make({}, {}LL)", type, e.as<IntImm>()->value);
        case IRNodeType::UIntImm:
            return fmt::format("UIntImm::make({}, {}ULL)", type, e.as<UIntImm>()->value);
        case IRNodeType::FloatImm:
            return fmt::format("FloatImm::make({}, {})", type, e.as<FloatImm>()->value);
        case IRNodeType::Variable:
            return fmt::format("Variable::make({}, \"{}\")", type, e.as<Variable>()->name);
        case IRNodeType::Cast:
            return fmt::format("Cast::make({}, {})", type, operands);
        case IRNodeType::Reinterpret:
            return fmt::format("Reinterpret::make({}, {})", type, operands);
        case IRNodeType::Ramp:
            return fmt::format("Ramp::make({}, {})", operands, e.as<Ramp>()->lanes);
        case IRNodeType::Broadcast:
            return fmt::format("Broadcast::make({}, {})", operands, e.as<Broadcast>()->lanes);
        case IRNodeType::Let:
            return fmt::format("Let::make(\"{}\", {})", e.as<Let>()->name, operands);
        case IRNodeType::Load:
            return fmt::format("Load::make({}, \"{}\", {}, {{}}, {{}}, {}, {{}})", type,
                               e.as<Load>()->name, names[1], names[0]);
        case IRNodeType::Shuffle:
            return fmt::format("Shuffle::make({{{}}}, {{{}}})", operands,
                               fmt::join(e.as<Shuffle>()->indices, ", "));
        case IRNodeType::VectorReduce:
            return fmt::format("VectorReduce::make(VectorReduce::Operator({}), {}, {})",
                               static_cast<int>(e.as<VectorReduce>()->op), operands,
                               e.type().lanes());
        case IRNodeType::Call:
            return fmt::format("Call::make({}, \"{}\", {{{}}}, Call::CallType({}))", type,
                               e.as<Call>()->name, operands,
                               static_cast<int>(e.as<Call>()->call_type));
        default:
            return fmt::format("{}::make({})", plain_nodes.at(e.node_type()), operands);
        }
    }

    std::string code_of(const Stmt &s) {
        if (const auto *op = s.as<Store>()) {
            return fmt::format("Store::make(\"{}\", {}, {}, {{}}, {}, {{}})", op->name,
                               name_of(op->value), name_of(op->index), name_of(op->predicate));
        }
        if (const auto *op = s.as<LetStmt>()) {
            return fmt::format("LetStmt::make(\"{}\", {},\n    {})", op->name, name_of(op->value),
                               code_of(op->body));
        }
        if (const auto *op = s.as<Block>()) {
            return fmt::format("Block::make({},\n    {})", code_of(op->first), code_of(op->rest));
        }
        if (const auto *op = s.as<IfThenElse>()) {
            return fmt::format("IfThenElse::make({}, {})", name_of(op->condition),
                               code_of(op->then_case));
        }
        if (const auto *op = s.as<Atomic>()) {
            return fmt::format("Atomic::make(\"f\", \"\", {})", code_of(op->body));
        }
        if (const auto *op = s.as<Evaluate>()) {
            return fmt::format("Evaluate::make({})", name_of(op->value));
        }
        if (const auto *op = s.as<Allocate>()) {
            return fmt::format(
                "Allocate::make(\"{}\", {}, MemoryType({}), {{{}}}, const_true(),\n    {})",
                op->name, type_code(op->type), static_cast<int>(op->memory_type),
                name_of(op->extents[0]), code_of(op->body));
        }
        internal_error("no C++ form for {}", s);
    }

    std::string definitions_;
    std::map<const IRNode *, std::string> names_;
};

}  // namespace

std::string to_cpp(const Stmt &s) {
    return CppPrinter().print(s);
}

}  // namespace lanewise::test
