#include "optimize/loop_over_large_angles.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "math/angle_reduction.h"
#include "math/math_functions.h"

namespace lanewise {
namespace {

bool has_slow_path(const Expr &e, const DeviceProfile &device) {
    const auto *call = e.as<Call>();
    return call && call->type.is_vector() && !device.is_native(e) &&
           (device.float_mode != FloatMode::Fast || call->type.bits() == 64) &&
           (is_math_call(call, "sin") || is_math_call(call, "cos") || is_math_call(call, "tan"));
}

class LargeAngleLoops : public DeviceCodeMutator {
public:
    explicit LargeAngleLoops(const DeviceProfile &device) : device_(device) {}

    using DeviceCodeMutator::mutate;

    /// Takes `s` as straight-line code, which gets the loops of its own expressions.
    Stmt mutate(const Stmt &s) override {
        if (!s.defined()) {
            return s;
        }
        Region region;
        const ScopedValue<Region *> enter(region_, &region);
        for (const Step &step : steps_of(s)) {
            if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
                Expr value = with_loops_before(let->value);
                region.steps.emplace_back(Bindings::Binding{let->name, std::move(value)});
            } else {
                Stmt rewritten = rewrite(std::get<Stmt>(step));
                region.steps.emplace_back(std::move(rewritten));
            }
        }
        Stmt result = assemble(region.steps);
        for (const auto &[type, arrays] : region.arrays) {
            for (const std::string &name : {arrays.angles, arrays.results}) {
                result =
                    make_array(name, type.element_of(), MemoryType::Register, type.lanes(), result);
            }
        }
        return result;
    }

    Expr mutate(const Expr &e) override { return e; }

private:
    struct Arrays {
        std::string angles = fresh_name("lanewise.angles");
        std::string results = fresh_name("lanewise.results");
    };

    struct Region {
        std::vector<Step> steps;
        std::map<Type, Arrays> arrays;
    };

    Stmt rewrite(const Stmt &s) {
        if (const auto *store = s.as<Store>()) {
            const Expr value = with_loops_before(store->value);
            return make_store(store, value, with_loops_before(store->index), store->predicate,
                              store->alignment);
        }
        return s.as<Atomic>() ? s : mutate_parts(s);
    }

    Expr with_loops_before(const Expr &e) {
        const bool has_any =
            any_node(e, [&](const Expr &node) { return has_slow_path(node, device_); });
        return has_any && !has_side_effects(e) ? lift(e) : e;
    }

    Expr lift(Expr e) {
        for (; const auto *let = e.as<Let>(); e = Expr(let->body)) {
            Expr value = lift(let->value);
            region_->steps.emplace_back(Bindings::Binding{let->name, std::move(value)});
        }
        if (Call::as_intrinsic(e, {Call::if_then_else})) {
            return e;
        }
        if (!has_slow_path(e, device_)) {
            return map_operands(e, [&](const Expr &operand) { return lift(operand); });
        }
        // The CPU computes a 16-bit float's functions in float32 too.
        const Type type = e.type().bits() == 64 ? e.type() : Float(32, e.type().lanes());
        const Expr angles = bind(cast(type, lift(e.as<Call>()->args[0])));
        return cast(e.type(), evaluate(MathCall::match(e.as<Call>()).value().function, angles));
    }

    Expr evaluate(const std::string &function, const Expr &angles) {
        const Type type = angles.type();
        const int last = type.lanes() - 1;
        const Arrays &arrays = region_->arrays[type];
        const auto lanes = [](int first, int count) {
            return count == 1 ? Expr(first) : Ramp::make(first, 1, count);
        };
        const auto read = [&](const std::string &array, int first, int count) {
            return make_load(array, type.element_of(), lanes(first, count));
        };
        const auto move_down = [&](const std::string &array) {
            return make_store(array, read(array, 1, last), lanes(0, last));
        };
        const auto is_large = [](const Expr &x) {
            return abs(x) > make_const(x.type(), math::largest_moderate_angle(x.type()));
        };

        Bindings lets;
        const Expr angle = lets.bind(read(arrays.angles, 0, 1), "angle");
        const Expr slow = periodic_call(function, math::Angles::Large, angle);
        const Expr next = lets.bind(select(is_large(angle), slow, read(arrays.results, 0, 1)));
        const Stmt turn = lets.wrap(sequence({move_down(arrays.angles), move_down(arrays.results),
                                              make_store(arrays.results, next, last)}));
        const Expr all = lanes(0, type.lanes());
        region_->steps.emplace_back(make_store(
            arrays.results, periodic_call(function, math::Angles::Moderate, angles), all));
        region_->steps.emplace_back(IfThenElse::make(
            VectorReduce::make(VectorReduce::Or, is_large(angles), 1),
            Block::make(make_store(arrays.angles, angles, all),
                        make_loop(fresh_name(lane_loop_name), type.lanes(), turn))));
        return bind(read(arrays.results, 0, type.lanes()));
    }

    Expr bind(const Expr &value) {
        const std::string name = fresh_name("t");
        region_->steps.emplace_back(Bindings::Binding{name, value});
        return Variable::make(value.type(), name);
    }

    const DeviceProfile &device_;
    Region *region_ = nullptr;
};

}  // namespace

bool has_vectors_of_angles(const Stmt &kernel, const DeviceProfile &device) {
    return any_expression(kernel, [&](const Expr &e) { return has_slow_path(e, device); });
}

Stmt loop_over_large_angles(const Stmt &kernel, const DeviceProfile &device) {
    // A let comes to hold for the rest of its block, where it must not hide another.
    return has_vectors_of_angles(kernel, device)
               ? LargeAngleLoops(device).apply(uniquify_variable_names(kernel))
               : kernel;
}

}  // namespace lanewise
