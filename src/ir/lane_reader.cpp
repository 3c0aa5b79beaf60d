#include "ir/lane_reader.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

bool all_defined(const std::vector<Expr> &values) {
    return std::all_of(values.begin(), values.end(), [](const Expr &e) { return e.defined(); });
}

}  // namespace

Expr LaneReader::read(const Expr &e, const Expr &lane) {
    return --nodes_left_ < 0 ? Expr() : read_node(e, lane);
}

Expr LaneReader::read_node(const Expr &e, const Expr &lane) {
    if (const auto *variable = e.as<Variable>()) {
        return e.type().is_scalar() ? e : read_variable_(variable, lane);
    }
    if (const auto *let = e.as<Let>()) {
        return read(substitute(let->name, let->value, let->body), lane);
    }
    if (const auto *shuffle = e.as<Shuffle>()) {
        return read_shuffle(shuffle, lane);
    }
    if (const auto *broadcast = e.as<Broadcast>()) {
        const int width = broadcast->value.type().lanes();
        return read(broadcast->value, width == 1 ? Expr(0) : lane % width);
    }
    if (const auto *ramp = e.as<Ramp>()) {
        const int width = ramp->base.type().lanes();
        const Expr column = width == 1 ? Expr(0) : lane % width;
        const Expr base = read(ramp->base, column), stride = read(ramp->stride, column);
        if (!all_defined({base, stride}) || !base.type().is_int_or_uint()) {
            return {};
        }
        const Expr row = cast(base.type(), width == 1 ? lane : lane / width);
        return Add::make(base, is_const_one(stride) ? row : Mul::make(row, stride));
    }

    const auto *load = e.as<Load>();
    const auto *call = e.as<Call>();
    std::vector<Expr> operands = operands_of(e);
    if (operands.empty() && !call) {
        return e;
    }
    if (load ? !may_load_(load, lane) : !is_elementwise(e) || has_own_side_effect(e)) {
        return {};
    }
    for (Expr &operand : operands) {
        operand = read(operand, lane);
    }
    if (!all_defined(operands)) {
        return {};
    }
    return load ? make_load(load, load->type, operands[1], operands[0])
                : with_operands(e, operands, 1);
}

/// Only for the shuffles in which a lane's source is a simple function of its number.
Expr LaneReader::read_shuffle(const Shuffle *op, const Expr &lane) {
    const int count = static_cast<int>(op->vectors.size());
    const int width = op->vectors[0].type().lanes();
    const bool same_widths = std::all_of(op->vectors.begin(), op->vectors.end(),
                                         [&](const Expr &v) { return v.type().lanes() == width; });
    Expr source, source_lane;
    if (op->type.is_scalar()) {
        const auto [only, only_lane] = op->vector_and_lane_indices()[0];
        return read(op->vectors[only], only_lane);
    }
    if (count == 1 && op->is_slice()) {
        return read(op->vectors[0], lane * op->slice_stride() + op->slice_begin());
    }
    if (same_widths && op->is_concat()) {
        source = lane / width;
        source_lane = lane % width;
    } else if (op->is_interleave()) {
        source = lane % count;
        source_lane = lane / count;
    } else {
        return {};
    }

    Expr result;
    for (int i = count - 1; i >= 0; i--) {
        const Expr value = read(op->vectors[i], source_lane);
        if (!value.defined()) {
            return {};
        }
        if (!result.defined()) {
            result = value;
        } else if (any_node(value, is_load) || any_node(result, is_load)) {
            result = if_then_else(source == i, value, result);
        } else {
            result = Select::make(source == i, value, result);
        }
    }
    return result;
}

}  // namespace lanewise
