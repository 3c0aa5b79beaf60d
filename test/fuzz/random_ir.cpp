#include "fuzz/random_ir.h"

#include "ir/expressions.h"
#include "ir/intrinsics.h"

#include <algorithm>

namespace lanewise::test {
namespace {

constexpr int most_lanes = 128;
constexpr int array_elements = random_buffer_bytes / 8;

// Arguments in braces are evaluated from left to right, which keeps a seed's meaning the same
// under every compiler.
using Exprs = std::vector<Expr>;

class ProgramGenerator {
public:
    ProgramGenerator(Choices &choices, IrDialect dialect) : pick_(choices), dialect_(dialect) {}

    Stmt program() {
        if (dialect_ == IrDialect::Anything) {
            return statements(3);
        }
        const Stmt body = pick_.one_in(3) ? with_array() : statements(3);
        return LetStmt::make("x", make_intrinsic(Intrinsic::Argument, Int(32), {0}), body);
    }

private:
    Stmt with_array() {
        const Type element = integer_type();
        const MemoryType memory = pick_.among({MemoryType::GPUShared, MemoryType::Stack});
        const auto copy = [&](const std::string &to, const std::string &from) {
            std::vector<Stmt> rows;
            for (int first = 0; first < array_elements; first += most_lanes) {
                const Expr index = Ramp::make(first, 1, most_lanes), all = const_true(most_lanes);
                rows.push_back(
                    Store::make(to, load(element, from, index, all), index, {}, all, {}));
            }
            return Block::make(rows);
        };
        array_type_ = element;
        const Stmt body = Block::make({copy("array", "in"), statements(2), copy("out", "array")});
        return Allocate::make("array", element, memory, {array_elements}, const_true(), body);
    }

    Stmt statements(int most) {
        if (pick_.one_in(4)) {
            const Expr bound = value(any_type(), 2);
            const Declared variable = declare(bound.type());
            const Stmt body = statements(most);
            variables_.pop_back();
            return LetStmt::make(variable.name, bound, body);
        }
        const Stmt first = statement();
        return most > 1 && pick_.one_in(2) ? Block::make(first, statements(most - 1)) : first;
    }

    Stmt statement() {
        const int kind = pick_.below(10);
        if (kind == 7) {
            const Expr condition = value(Bool(), 2);
            return IfThenElse::make(condition, statement());
        }
        if (kind == 8 && dialect_ == IrDialect::Anything) {
            return Evaluate::make(value(any_type(), 3));
        }
        const int lanes = lane_count();
        const bool atomic = kind == 9;
        const Type element = array_type_ ? *array_type_ : atomic ? integer_type() : stored_type();
        const std::string buffer = array_type_ ? "array" : "out";
        if (atomic) {
            return atomic_update(element.with_lanes(lanes), buffer);
        }
        const Exprs parts{predicate(lanes, 2),
                          value(element.with_lanes(lanes), pick_.between(0, 4)), index(lanes, 2)};
        return Store::make(buffer, parts[1], parts[2], {}, parts[0], {});
    }

    Stmt atomic_update(Type type, const std::string &buffer) {
        const ScopedValue<bool> pure(effects_allowed_, false), read_only(reads_written_, false);
        const Exprs parts{index(type.lanes(), 2), value(type, 2)};
        const Expr all = const_true(type.lanes());
        const Expr old = load(type, buffer, parts[0], all);
        const Expr named = Variable::make(type, "old");
        const int uses = pick_.among({1, 1, 2, 0});
        const Expr updated = uses == 0 ? Let::make("old", old, parts[1])
                             : uses == 1
                                 ? binary(old, parts[1])
                                 : Let::make("old", old, binary(binary(named, parts[1]), named));
        return Atomic::make("f", "", Store::make(buffer, updated, parts[0], {}, all, {}));
    }

    int lane_count() {
        switch (pick_.below(4)) {
        case 0:
            return pick_.between(1, 4);
        case 1:
            return pick_.between(1, 12);
        case 2:
            return pick_.among({8, 16, 4, 32});
        default:
            return pick_.between(1, pick_.one_in(3) ? most_lanes : 24);
        }
    }

    Type integer_type() {
        return pick_.among(
            {Int(32), UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(64), UInt(64)});
    }

    Type stored_type() {
        const bool is_float = dialect_ == IrDialect::Anything && pick_.one_in(6);
        return is_float ? Float(pick_.among({32, 64})) : integer_type();
    }

    Type any_type() {
        const Type element = pick_.one_in(6) ? Bool() : stored_type();
        return element.with_lanes(lane_count());
    }

    Expr predicate(int lanes, int depth) {
        return pick_.one_in(5) ? value(Bool(lanes), depth) : const_true(lanes);
    }

    /// From 0 to `array_elements - 1`.
    Expr index(int lanes, int depth) {
        const int kind = pick_.below(8);
        if (kind == 7 && depth > 0) {
            const Expr anything = value(Int(32, lanes), depth - 1);
            return anything & pick_.among({255, 3});
        }
        if (kind == 6 && lanes > 1) {
            const int first = pick_.between(1, lanes - 1);
            return concat({index(first, depth), index(lanes - first, depth)});
        }
        const Expr x = Variable::make(Int(32), "x");
        const Expr start = Add::make(pick_.among<Expr>({0, x, x & 48, Mul::make(x & 15, 4)}), 128);
        Expr base = pick_.one_in(2) ? Add::make(start, pick_.between(0, 17)) : start;
        if (lanes == 1) {
            return base;
        }
        if (kind == 5 && lanes % 2 == 0 && lanes > 2) {
            const Expr row_stride = pick_.among<Expr>({lanes / 2, 1, 64, x});
            return Ramp::make(Ramp::make(base, 1, lanes / 2),
                              Broadcast::make(row_stride, lanes / 2), 2);
        }
        return Ramp::make(base, pick_.among({1, 1, 1, 2, -1, 0, lanes < 64 ? 3 : 1}), lanes);
    }

    static Expr load(Type type, const std::string &buffer, const Expr &index,
                     const Expr &predicate) {
        return Load::make(type.with_lanes(index.type().lanes()), buffer, index, {}, {}, predicate,
                          {});
    }

    std::string readable_buffer(Type type) {
        if (!reads_written_ || !pick_.one_in(3)) {
            return "in";
        }
        if (array_type_ == type.element_of()) {
            return "array";
        }
        return dialect_ == IrDialect::Anything && pick_.one_in(2) ? "alias" : "out";
    }

    struct Declared {
        std::string name;
        Type type;
    };

    /// Names are few, so that lets often shadow each other.
    Declared declare(Type type) {
        const size_t number = pick_.one_in(2) ? 0 : variables_.size();
        variables_.push_back({"v" + std::to_string(number), type});
        return variables_.back();
    }

    Expr leaf(Type type) {
        const int kind = pick_.below(4);
        if (kind == 0) {
            return make_const(type, type.is_bool() ? pick_.below(2)
                                                   : pick_.among({0, 1, 3, -1, 100, -128}));
        }
        if (kind == 1 && !variables_.empty()) {
            const std::string name = pick_.among(variables_).name;
            const auto visible = std::find_if(variables_.rbegin(), variables_.rend(),
                                              [&](const Declared &v) { return v.name == name; });
            return adapt(Variable::make(visible->type, name), type);
        }
        if (type.is_bool() || type.is_float()) {
            return adapt(leaf(Int(8, type.lanes())), type);
        }
        const std::string buffer = readable_buffer(type);
        return load(type, buffer, index(type.lanes(), 0), const_true(type.lanes()));
    }

    Expr adapt(const Expr &e, Type type) {
        const Expr resized = e.type().lanes() == type.lanes() ? e : shuffle({e}, type.lanes());
        if (type.is_bool() && !e.type().is_bool()) {
            return LT::make(resized, make_const(resized.type(), 50));
        }
        return resized.type() == type ? resized : Cast::make(type, resized);
    }

    Expr shuffle(const Exprs &sources, int lanes) {
        int total = 0;
        for (const Expr &source : sources) {
            total += source.type().lanes();
        }
        const int start = pick_.below(total),
                  stride = pick_.among({1, 2, total - 1, 3, 0, total / 2 + 1});
        const bool scattered = pick_.one_in(3);
        std::vector<int> indices;
        indices.reserve(lanes);
        for (int i = 0; i < lanes; i++) {
            indices.push_back(scattered ? (start * (i + 7) * (i + 3) + i * i / 3) % total
                                        : (start + i * stride) % total);
        }
        return Shuffle::make(sources, indices);
    }

    Expr binary(const Expr &a, const Expr &b) {
        using Maker = Expr (*)(Expr, Expr);
        if (a.type().is_bool()) {
            return pick_.among<Maker>({And::make, Or::make, EQ::make, NE::make})(a, b);
        }
        if (a.type().is_float() || !pick_.one_in(3)) {
            const Maker last =
                a.type().is_float() ? Sub::make : pick_.among<Maker>({Div::make, Mod::make});
            return pick_.among<Maker>(
                {Add::make, Sub::make, Mul::make, Min::make, Max::make, last})(a, b);
        }
        const Call::IntrinsicOp op =
            pick_.among({Call::bitwise_xor, Call::bitwise_and, Call::bitwise_or, Call::shift_left,
                         Call::shift_right});
        const bool shifts = op == Call::shift_left || op == Call::shift_right;
        const Expr amount = cast(b.type().with_code(Type::UInt), b) & (b.type().bits() - 1);
        return Call::make(a.type(), op, {a, shifts ? amount : b}, Call::PureIntrinsic);
    }

    Expr value(Type type, int depth) {
        const int lanes = type.lanes();
        const auto operand = [&](Type of) { return value(of, depth - 1); };
        switch (depth <= 0 ? 0 : pick_.below(16)) {
        case 1:
        case 2: {
            const Exprs operands{operand(type), operand(type)};
            return binary(operands[0], operands[1]);
        }
        case 3: {
            const Expr shared = operand(type);
            return binary(shared, shuffle({shared}, lanes));
        }
        case 4:
            return adapt(operand(stored_type().with_lanes(lanes)), type);
        case 5:
        case 6: {
            Exprs sources(pick_.between(1, 3));
            for (Expr &source : sources) {
                source = operand(type.with_lanes(lane_count()));
            }
            return shuffle(sources, lanes);
        }
        case 7: {
            const Expr bound = operand(any_type());
            const Declared variable = declare(bound.type());
            const Expr body = operand(type);
            variables_.pop_back();
            return Let::make(variable.name, bound, body);
        }
        case 8: {
            const Exprs operands{operand(Bool(pick_.among({lanes, 1}))), operand(type),
                                 operand(type)};
            return Select::make(broadcast_to(operands[0], lanes), operands[1], operands[2]);
        }
        case 9:
            return lazy_choice(type, depth);
        case 10:
            return reduction(type, depth);
        case 11:
            return reinterpretation(type, depth);
        case 12:
            return ramp_or_broadcast(type, depth);
        case 13:
            return masked_load(type, depth);
        case 14:
            if (dialect_ == IrDialect::Anything && effects_allowed_) {
                return Call::make(type, "effect", {operand(Int(32, pick_.among({lanes, 1})))},
                                  Call::Extern);
            }
            return leaf(type);
        case 15:
            return adapt(
                filter(pick_.among({UInt(16), Int(16), Int(32), UInt(8)}).with_lanes(lanes), 2),
                type);
        default:
            return leaf(type);
        }
    }

    /// Weighted sums of bytes, as in a stencil. They may or may not overflow.
    Expr filter(Type type, int depth) {
        Expr sum = make_const(type, pick_.among({0, 8, 300}));
        for (int taps = pick_.between(1, 4); taps > 0; taps--) {
            const Expr tap = depth > 0 && pick_.one_in(4) ? filter(type, depth - 1)
                                                          : cast(type, leaf(UInt(8, type.lanes())));
            const Expr term = Mul::make(tap, make_const(type, pick_.among({1, 2, 6, 77, -1})));
            sum = pick_.one_in(6) ? Sub::make(sum, term) : Add::make(sum, term);
        }
        return pick_.one_in(2) ? sum >> pick_.between(1, 7) : sum;
    }

    Expr lazy_choice(Type type, int depth) {
        const Expr condition = value(Bool(pick_.among({1, type.lanes()})), depth - 1);
        // The order of effects among the lanes of a masked arm is not defined.
        const ScopedValue<bool> pure(effects_allowed_,
                                     effects_allowed_ && condition.type().is_scalar());
        const Exprs arms{value(type, depth - 1), value(type, depth - 1)};
        return if_then_else(condition, arms[0], arms[1]);
    }

    /// Its inactive lanes point far outside the buffer.
    Expr masked_load(Type type, int depth) {
        const int lanes = type.lanes();
        const Type loaded = type.is_bool() || type.is_float() ? Int(16, lanes) : type;
        const ScopedValue<bool> pure(effects_allowed_, false);
        const Exprs parts{value(Bool(lanes), depth - 1), index(lanes, depth - 1)};
        const Expr mask = Variable::make(Bool(lanes), "mask");
        const Expr where = Select::make(mask, parts[1], make_const(Int(32, lanes), 1 << 20));
        const std::string buffer = readable_buffer(loaded);
        const Expr zero = make_zero(loaded);
        const Expr result =
            pick_.one_in(2)
                ? if_then_else(mask, load(loaded, buffer, where, const_true(lanes)), zero)
                : Select::make(mask, load(loaded, buffer, where, mask), zero);
        return adapt(Let::make("mask", parts[0], result), type);
    }

    Expr reduction(Type type, int depth) {
        const Type wide = type.with_lanes(
            type.lanes() * pick_.between(1, std::min(17, most_lanes / type.lanes())));
        if (type.is_bool()) {
            const VectorReduce::Operator op = pick_.among({VectorReduce::And, VectorReduce::Or});
            return VectorReduce::make(op, value(wide, depth - 1), type.lanes());
        }
        const VectorReduce::Operator op =
            pick_.among({VectorReduce::Add, VectorReduce::Min, VectorReduce::Max, VectorReduce::Mul,
                         VectorReduce::SaturatingAdd});
        if (!type.is_float()) {
            return VectorReduce::make(op, value(wide, depth - 1), type.lanes());
        }
        // With ones and twos, no order of the operations rounds.
        const Expr exact = Cast::make(wide, (value(Int(8, wide.lanes()), depth - 1) & 1) + 1);
        return VectorReduce::make(op, exact, type.lanes());
    }

    Expr reinterpretation(Type type, int depth) {
        const Type from = pick_.one_in(8) ? Bool() : stored_type();
        const int bits = type.bits() * type.lanes();
        if (bits % from.bits() != 0 || bits / from.bits() > most_lanes) {
            return leaf(type);
        }
        return Reinterpret::make(type, value(from.with_lanes(bits / from.bits()), depth - 1));
    }

    Expr ramp_or_broadcast(Type type, int depth) {
        int width = pick_.between(1, type.lanes());
        while (type.lanes() % width != 0 || (width == type.lanes() && width > 1)) {
            width--;
        }
        Expr base = value(type.with_lanes(width), depth - 1);
        if (type.is_scalar()) {
            return base;
        }
        if (type.is_bool() || type.is_float() || pick_.one_in(2)) {
            return Broadcast::make(base, type.lanes() / width);
        }
        return Ramp::make(base, value(base.type(), depth - 1), type.lanes() / width);
    }

    Choices &pick_;
    IrDialect dialect_;
    std::optional<Type> array_type_;
    std::vector<Declared> variables_;
    bool effects_allowed_ = true;
    bool reads_written_ = true;
};

}  // namespace

Stmt random_vector_program(Choices &choices, IrDialect dialect) {
    return ProgramGenerator(choices, dialect).program();
}

}  // namespace lanewise::test
