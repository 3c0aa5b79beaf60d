#include "printers/adapt_vectors.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

/// `value` with elements of at least 32 bits.
Expr widen_lanes(const Expr &value) {
    const Type type = value.type();
    if (type.bits() >= 32) {
        return value;
    }
    const Type word = type.with_bits(32);
    return type.is_bool() ? Select::make(value, make_one(word), make_zero(word))
                          : Cast::make(word, value);
}

Expr narrow_lanes(Type type, const Expr &words) {
    if (type == words.type()) {
        return words;
    }
    return type.is_bool() ? NE::make(words, make_zero(words.type())) : Cast::make(type, words);
}

/// The upper eight of sixteen lanes, by OpenCL's own function.
Expr upper_half(const Expr &vector) {
    constexpr int half = 8;
    const Type index = UInt(vector.type().bits());
    const Expr lanes = Ramp::make(make_const(index, half), make_one(index), half);
    return Call::make(vector.type().with_lanes(half), "shuffle", {vector, lanes}, Call::PureExtern);
}

class VectorAdapter : public DeviceCodeMutator {
public:
    explicit VectorAdapter(const DeviceProfile &device) : device_(device) {}

private:
    using DeviceCodeMutator::visit;

    Expr visit(const Shuffle *op) override {
        if (op->type.is_scalar()) {
            const auto [source, lane] = op->vector_and_lane_indices()[0];
            const Expr &vector = op->vectors[source];
            if (const auto *ramp = vector.as<Ramp>(); ramp && op->type == Int(32)) {
                return mutate(lane == 0 ? ramp->base : ramp->base + ramp->stride * lane);
            }
            if (const Expr scalar = without_broadcast(vector); scalar.type().is_scalar()) {
                return mutate(scalar);
            }
        }
        // HLSL masks each narrow result, which a list in braces can't take.
        if (op->type.bits() < 32) {
            std::vector<Expr> words;
            for (const Expr &vector : op->vectors) {
                words.push_back(widen_lanes(vector));
            }
            return mutate(narrow_lanes(op->type, Shuffle::make(words, op->indices)));
        }

        Bindings lets;
        std::vector<Expr> sources;
        for (const Expr &vector : op->vectors) {
            sources.push_back(lets.bind(mutate(vector)));
        }
        std::vector<Expr> lanes;
        for (const auto &[source, lane] : op->vector_and_lane_indices()) {
            lanes.push_back(lane < first_unnamed_lane
                                ? lane_of(sources[source], lane)
                                : lane_of(upper_half(sources[source]), lane % 8));
        }
        return lets.wrap(concat(lanes));
    }

    // In OpenCL, Halide takes two broadcasts of one value for the same, whatever their widths.
    Expr visit(const Broadcast *op) override {
        if (device_.printer.has_bool_vectors || op->type.is_handle()) {
            return DeviceCodeMutator::visit(op);
        }
        return mutate(Shuffle::make({op->value}, std::vector<int>(op->lanes, 0)));
    }

    Expr visit(const Call *op) override {
        if (!device_.printer.has_bool_vectors && op->is_intrinsic(Call::if_then_else) &&
            op->type.is_bool() && op->type.is_vector()) {
            const Expr words =
                if_then_else(op->args[0], widen_lanes(op->args[1]), widen_lanes(op->args[2]));
            return mutate(narrow_lanes(op->type, words));
        }
        return DeviceCodeMutator::visit(op);
    }

    /// In OpenCL an aligned access goes through a pointer to vectors. One of three lanes takes the
    /// room of four, and only a device buffer is sure to start at a multiple of a vector's size.
    ModulusRemainder safe_alignment(const std::string &name, Type type,
                                    const ModulusRemainder &alignment) const {
        return type.lanes() == 3 || arrays_.contains(name) ? ModulusRemainder() : alignment;
    }

    Expr visit(const Load *op) override {
        return make_load(op, op->type, mutate(op->index), {},
                         safe_alignment(op->name, op->type, op->alignment));
    }

    Stmt visit(const Store *op) override {
        const Expr value = mutate(op->value);
        return make_store(op, value, mutate(op->index), {},
                          safe_alignment(op->name, value.type(), op->alignment));
    }

    Stmt visit(const Allocate *op) override {
        const ScopedBinding<> array(arrays_, op->name);
        return DeviceCodeMutator::visit(op);
    }

    const DeviceProfile &device_;
    Scope<> arrays_;
};

}  // namespace

Stmt adapt_vectors(const Stmt &kernel, const DeviceProfile &device) {
    return VectorAdapter(device).apply(kernel);
}

}  // namespace lanewise
