#include "optimize/lane_loop.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/lane_reader.h"
#include "ir/nodes.h"
#include "optimize/polynomials.h"

namespace lanewise {
namespace {

/// Whether each buffer that `steps` store to is either touched by that one store alone, or always
/// at one and the same ramp.
bool lanes_keep_apart(const std::vector<Step> &steps, const LetValues &lets) {
    using Address = std::optional<std::pair<Polynomial, Polynomial>>;
    Polynomials polynomials;
    std::map<std::string, std::vector<Address>> accesses;
    std::set<std::string> stored;
    const std::function<void(const Expr &)> define = [&](const Expr &e) {
        const auto let = e.as<Variable>() ? lets.find(e.as<Variable>()->name) : lets.end();
        if (let != lets.end() && e.type() == Int(32) &&
            !polynomials.variables.contains(let->first)) {
            for_each_node(let->second, define);
            polynomials.variables.push(let->first, polynomials.of(let->second));
        }
    };
    const auto add = [&](const std::string &buffer, const Expr &index) {
        for_each_node(index, define);
        const auto *ramp = index.as<Ramp>();
        const bool is_plain = ramp && ramp->base.type().is_scalar() && !is_const_zero(ramp->stride);
        accesses[buffer].push_back(
            is_plain ? Address({polynomials.of(ramp->base), polynomials.of(ramp->stride)})
                     : std::nullopt);
    };
    const auto add_load = [&](const Expr &e) {
        if (const auto *load = e.as<Load>()) {
            add(load->name, load->index);
        }
    };
    for (const Step &step : steps) {
        if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
            for_each_node(let->value, add_load);

        } else {
            const auto *store = std::get<Stmt>(step).as<Store>();
            for_each_expression(store, add_load);
            add(store->name, store->index);
            stored.insert(store->name);
        }
    }
    return std::all_of(stored.begin(), stored.end(), [&](const std::string &buffer) {
        const std::vector<Address> &all = accesses.at(buffer);
        return all.size() == 1 || (all[0] && std::equal(all.begin() + 1, all.end(), all.begin()));
    });
}

class LaneLoopBuilder {
public:
    LaneLoopBuilder(int lanes, const LetValues &lets,
                    const std::function<bool(const std::string &)> &is_stable)
        : lanes_(lanes), lets_(lets), is_stable_(is_stable) {}

    std::optional<LaneLoop> build(const std::vector<Step> &steps) {
        for (const Step &step : steps) {
            if (const auto *store = std::get_if<Stmt>(&step)) {
                stored_.insert(store->as<Store>()->name);
            }
        }
        for (const Step &step : steps) {
            const auto *let = std::get_if<Bindings::Binding>(&step);
            if (let && can_come_first(let->value)) {
                result_.prologue.push_back(*let);
                continue;
            }
            result_.vector_form.push_back(step);
            if (!(let ? add_let(*let) : add_store(std::get<Stmt>(step).as<Store>()))) {
                return std::nullopt;
            }
        }
        result_.loop = make_loop(lane_.as<Variable>()->name, lanes_, assemble(body_));
        for (const auto &[name, type] : spilled_) {
            const Type stored = type_in_array(type);
            const Stmt spill = make_store(array_of(name), cast(stored, Variable::make(type, name)),
                                          Ramp::make(0, 1, type.lanes()));
            result_.loop =
                make_array(array_of(name), stored.element_of(), MemoryType::Stack, type.lanes(),
                           Block::make({spill, result_.loop, Free::make(array_of(name))}));
        }
        return result_;
    }

private:
    bool can_come_first(const Expr &value) const {
        return !has_side_effects(value) && !any_node(value, [&](const Expr &node) {
            const auto *load = node.as<Load>();
            const auto *variable = node.as<Variable>();
            return (load && (load->type.is_vector() || stored_.count(load->name) != 0)) ||
                   (variable && inside_.count(variable->name) != 0);
        });
    }

    bool add_let(const Bindings::Binding &let) {
        inside_.insert(let.name);
        if (let.value.type().lanes() != lanes_) {
            return let.value.type().is_vector() && !has_side_effects(let.value);
        }
        const Expr value = reader_.read(let.value, lane_);
        body_.emplace_back(Bindings::Binding{let.name + ".lane", value});
        return value.defined();
    }

    bool add_store(const Store *store) {
        if (store->value.type().lanes() != lanes_) {
            return false;
        }
        const Expr mask = reader_.read(store->predicate, lane_);
        const Expr value = reader_.read(store->value, lane_);
        const Expr index = reader_.read(store->index, lane_);
        if (!mask.defined() || !value.defined() || !index.defined()) {
            return false;
        }
        const Stmt scalar = make_store(store, value, index);
        body_.emplace_back(is_const_one(mask) ? scalar : IfThenElse::make(mask, scalar));
        return true;
    }

    Expr read_variable(const Variable *variable, const Expr &lane) {
        const bool is_inside = inside_.count(variable->name) != 0;
        if (is_inside && lane.same_as(lane_) && variable->type.lanes() == lanes_) {
            return Variable::make(variable->type.element_of(), variable->name + ".lane");
        }
        if (const auto let = lets_.find(variable->name); let != lets_.end()) {
            const ScopedValue<bool> again(is_computing_again_, true);
            if (Expr value = reader_.read(let->second, lane); value.defined() || is_inside) {
                return value;
            }
        }
        spilled_.emplace(variable->name, variable->type);
        const Expr element =
            make_load(array_of(variable->name), type_in_array(variable->type), lane);
        return cast(variable->type.element_of(), element);
    }

    bool may_load(const Load *load, const Expr &lane) const {
        if (is_computing_again_) {
            return is_stable_(load->name);
        }
        return stored_.count(load->name) == 0 || (lane.same_as(lane_) && load->type.is_vector());
    }

    std::string array_of(const std::string &variable) const {
        return lane_.as<Variable>()->name + "." + variable;
    }

    int lanes_;
    const LetValues &lets_;
    const std::function<bool(const std::string &)> &is_stable_;
    Expr lane_ = Variable::make(Int(32), fresh_name(lane_loop_name));
    LaneReader reader_{
        [this](const Variable *v, const Expr &lane) { return read_variable(v, lane); },
        [this](const Load *load, const Expr &lane) { return may_load(load, lane); }};

    std::set<std::string> stored_;
    std::set<std::string> inside_;         // the lets that are computed in the loop
    std::map<std::string, Type> spilled_;  // vectors from outside that it reads from an array
    bool is_computing_again_ = false;      // whether this is the value of a let, at a later time
    std::vector<Step> body_;
    LaneLoop result_;
};

}  // namespace

std::optional<LaneLoop> make_lane_loop(const std::vector<Step> &steps, int lanes,
                                       const LetValues &lets,
                                       const std::function<bool(const std::string &)> &is_stable) {
    return lanes_keep_apart(steps, lets) ? LaneLoopBuilder(lanes, lets, is_stable).build(steps)
                                         : std::nullopt;
}

Type type_in_array(Type type) {
    return type.is_bool() ? type.with_bits(8) : type;
}

}  // namespace lanewise
