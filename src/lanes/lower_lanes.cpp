#include "lanes/lower_lanes.h"

#include "control/thread_body.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/index_tracker.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"
#include "ir/shared_arrays.h"
#include "ir/statements.h"
#include "ir/unique_names.h"
#include "lanes/exchanges.h"
#include "lanes/stripes.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr int largest_subgroup = 128;
constexpr int64_t guaranteed_shared_bytes = 16384;

/// One lane of a vector load or store.
struct LaneAccess {
    LinearForm index;
    LinearForm lane;
    bool is_store;
    bool can_come_first;  ///< Whether its index may be evaluated ahead of its statement.
};

struct RowArray {
    enum Home { Own, Shuffled, Shared };

    Type type;
    int64_t size;
    /// Each row has a copy. For an array of the whole block one will do, since rows share no
    /// element.
    Expr copies, copy;
    std::vector<LaneAccess> accesses = {};
    /// An index can't be taken apart if it has a side effect, or loads from such an array itself.
    bool has_fixed_index = false;
    Home home = Shared;
    Stripes stripes = {};

    /// It keeps each copy aligned for the widest access.
    int stride() const { return static_cast<int>(align_up<int64_t>(size, 16 / type.bytes())); }
};

using RowArrays = std::map<std::string, RowArray>;

std::string shared_name(const std::string &array) {
    return array + ".shared";
}

RowArrays find_row_arrays(const Stmt &kernel) {
    RowArrays arrays;
    const BlockShape block(kernel);
    bool is_in_threads = false;
    Contains has_lanes(is_lane_loop);
    for_each_statement(kernel, [&](const Stmt &s) {
        const auto *array = s.as<Allocate>();
        if (array && array->memory_type == MemoryType::Register && has_lanes(s)) {
            arrays[array->name] = {array->type, array->constant_allocation_size() + array->padding,
                                   is_in_threads ? block.rows() : 1,
                                   is_in_threads ? block.row() : 0};
        }
        is_in_threads = is_in_threads || is_thread_loop(s);
    });
    return arrays;
}

/// Knows where in a statement it is, since exchanges have to go ahead of theirs.
class StatementTracker : public IndexTracker {
public:
    using IndexTracker::mutate;

    Expr mutate(const Expr &e) override {
        const ScopedValue<bool> inside(is_inside_, true);
        const ScopedValue<bool> lazy(is_lazy_,
                                     is_lazy_ || Call::as_intrinsic(e, {Call::if_then_else}));
        return IndexTracker::mutate(e);
    }

    Stmt mutate(const Stmt &s) override {
        if (is_inside_ || !s.defined()) {
            return IndexTracker::mutate(s);
        }
        Bindings lets;
        const ScopedValue<Bindings *> ahead(ahead_, &lets);
        const ScopedValue<bool> inside(is_inside_, s.as<Atomic>() != nullptr);
        const ScopedValue<bool> lazy(is_lazy_, is_inside_);
        const Stmt result = IndexTracker::mutate(s);
        return lets.wrap(result);
    }

protected:
    LinearForm this_lane() const {
        return forms_of(Variable::make(Int(32), gpu_thread_name(0)))[0];
    }

    /// The lets ahead of the current statement.
    Bindings &ahead() { return *ahead_; }

    bool can_come_first(const LinearForm &index) const {
        const Expr e = index.expr();
        return !expr_uses_vars(e, inner_lets_) && !(is_lazy_ && any_node(e, is_hazardous));
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        if (is_inside_) {
            inner_lets_.push(name);
        }
        const ScopedValue<Bindings *> ahead(ahead_, is_inside_ ? ahead_ : &lets);
        IndexTracker::enter_let(name, value, lets);
    }

private:
    Bindings *ahead_ = nullptr;
    Scope<> inner_lets_;
    bool is_inside_ = false;
    bool is_lazy_ = false;
};

class AccessSurvey : public StatementTracker {
public:
    explicit AccessSurvey(RowArrays &arrays) : arrays_(arrays) {}

private:
    using StatementTracker::visit;

    void note(const std::string &name, const Expr &index, bool is_store) {
        if (const auto array = arrays_.find(name); array != arrays_.end()) {
            array->second.has_fixed_index |= any_node(index, [&](const Expr &e) {
                return has_own_side_effect(e) ||
                       (is_load(e) && arrays_.count(e.as<Load>()->name) != 0);
            });
            for (const LinearForm &form : forms_of(index)) {
                array->second.accesses.push_back(
                    {form, this_lane(), is_store, can_come_first(form)});
            }
        }
    }

    Expr visit(const Load *op) override {
        note(op->name, op->index, false);
        return StatementTracker::visit(op);
    }

    Stmt visit(const Store *op) override {
        note(op->name, op->index, true);
        return StatementTracker::visit(op);
    }

    RowArrays &arrays_;
};

/// The stripes that the array's stores suggest. Each lane has to store only to its own.
std::vector<Stripes> likely_stripes(const RowArray &array) {
    const Expr lane = Variable::make(Int(32), gpu_thread_name(0));
    int64_t width = 0, lanes = 1;
    for (const LaneAccess &access : array.accesses) {
        if (access.is_store) {
            width = width > 0 ? width : access.index.coefficient_of(lane);
            lanes = std::max(lanes, access.lane.range().max + 1);
        }
    }
    width = std::max<int64_t>(width, 1);
    return {{width, next_power_of_two(lanes)}, {width, lanes}};
}

void choose_home(RowArray &array, int row_length) {
    for (const Stripes &stripes : likely_stripes(array)) {
        RowArray::Home home = RowArray::Own;
        for (const LaneAccess &access : array.accesses) {
            if (home != RowArray::Shared && !stripes.own_place(access.index, access.lane)) {
                const bool can_shuffle = !access.is_store && access.can_come_first &&
                                         stripes.lanes <= row_length &&
                                         stripes.source_of(access.index, array.size);
                home = can_shuffle ? RowArray::Shuffled : RowArray::Shared;
            }
        }
        if (home < array.home) {
            array.home = home;
            array.stripes = stripes;
        }
    }
}

/// Sends each access to its array's home.
class AccessRewriter : public StatementTracker {
public:
    /// Without `shuffles`, an array that would need them is in shared memory.
    AccessRewriter(const RowArrays &arrays, int row_length, bool shuffles)
        : arrays_(arrays), row_length_(row_length), shuffles_(shuffles) {}

private:
    using StatementTracker::visit;

    bool is_shared(const RowArray &array) const {
        return array.home == RowArray::Shared || (array.home == RowArray::Shuffled && !shuffles_);
    }

    Expr shared_index(const RowArray &array, const Expr &index) {
        const Expr inner = mutate(index);
        return is_const_zero(array.copy)
                   ? inner
                   : inner + broadcast_to(array.copy * array.stride(), index.type().lanes());
    }

    /// Undefined unless all of its lanes are this thread's own.
    Expr own_index(const RowArray &array, const Expr &index) const {
        std::vector<LinearForm> places;
        for (const LinearForm &form : forms_of(index)) {
            const std::optional<LinearForm> place = array.stripes.own_place(form, this_lane());
            if (!place) {
                return {};
            }
            places.push_back(*place);
        }
        return index_of_lanes(places);
    }

    Expr load_from_any_lane(const Load *op, const RowArray &array, const LinearForm &index) {
        const Type type = op->type.element_of();
        if (const std::optional<LinearForm> place = array.stripes.own_place(index, this_lane())) {
            const Expr last = static_cast<int>(array.stripes.places(array.size)) - 1;
            return make_load(op, type,
                             is_const_one(op->predicate) ? place->expr()
                                                         : clamp(place->expr(), 0, last));
        }
        const Stripes::Source source = array.stripes.source_of(index, array.size).value();
        const Expr lane = ahead().bind(source.lane, "lane");
        Expr value;
        for (const auto &[place, condition] : source.candidates) {
            const Expr read =
                read_from_lane(make_load(op, type, place), lane, row_length_, ahead());
            value = value.defined() ? Select::make(condition, read, value) : read;
        }
        return value;
    }

    Expr visit(const Load *op) override {
        const auto found = arrays_.find(op->name);
        if (found == arrays_.end()) {
            return StatementTracker::visit(op);
        }
        const RowArray &array = found->second;
        if (is_shared(array)) {
            return make_load(shared_name(op->name), op->type, shared_index(array, op->index),
                             mutate(op->predicate));
        }
        if (const Expr index = own_index(array, op->index); index.defined()) {
            return make_load(op, op->type, index, mutate(op->predicate));
        }
        std::vector<Expr> lanes;
        for (const LinearForm &index : forms_of(op->index)) {
            lanes.push_back(load_from_any_lane(op, array, index));
        }
        return concat(lanes);
    }

    Stmt visit(const Store *op) override {
        const auto found = arrays_.find(op->name);
        if (found == arrays_.end()) {
            return StatementTracker::visit(op);
        }
        const RowArray &array = found->second;
        const Expr value = mutate(op->value), predicate = mutate(op->predicate);
        return is_shared(array) ? make_store(shared_name(op->name), value,
                                             shared_index(array, op->index), predicate)
                                : make_store(op, value, own_index(array, op->index), predicate);
    }

    const RowArrays &arrays_;
    int row_length_;
    bool shuffles_;
};

Stmt lane_loop_in(const Stmt &kernel) {
    return find_statement(kernel, is_lane_loop);
}

/// Whether every device has the shared memory for all of the arrays that aren't private.
bool all_fit_in_shared_memory(const Stmt &kernel, const RowArrays &arrays) {
    Expr bytes = make_zero(Int(64));
    for (const Allocate *array : find_kernel_memory(kernel).shared) {
        bytes += array->constant_allocation_size() * array->type.bytes();
    }
    for (const auto &[name, array] : arrays) {
        if (array.home != RowArray::Own) {
            bytes += cast<int64_t>(array.copies) * array.stride() * array.type.bytes();
        }
    }
    return can_prove(bytes <= make_const(Int(64), guaranteed_shared_bytes));
}

/// `kernel` with `threads` threads in x that run `body`, and with only its stripes of each array.
Stmt with_threads(const Stmt &s, const RowArrays &arrays, const Expr &threads, const Stmt &body) {
    if (is_lane_loop(s)) {
        const Stmt loop = with_type(s.as<For>(), ForType::GPUThread, body);
        return with_bounds(loop.as<For>(), 0, threads, body);
    }
    Stmt result = map_children(
        s, [&](const Stmt &child) { return with_threads(child, arrays, threads, body); });
    const auto *allocation = result.as<Allocate>();
    const auto found = allocation ? arrays.find(allocation->name) : arrays.end();
    if (found == arrays.end()) {
        return result;
    }
    const RowArray &array = found->second;
    return array.home == RowArray::Shared
               ? without_free(allocation->body, allocation->name)
               : with_shape(allocation, array.type,
                            {static_cast<int>(array.stripes.places(array.size))}, allocation->body);
}

}  // namespace

Stmt lower_lanes(const Stmt &original, const DeviceProfile &device) {
    if (!lane_loop_in(original).defined()) {
        return original;
    }
    const Stmt kernel = with_unique_names(sink_into_threads(original));
    const Stmt loop = lane_loop_in(kernel);
    const Expr lanes = extent_of(loop.as<For>());
    const BlockShape block(kernel);
    // Zero rules shuffles out.
    const int row_length = block.size() && block.extent(0) <= largest_subgroup
                               ? static_cast<int>(next_power_of_two(block.extent(0)))
                               : 0;

    RowArrays arrays = find_row_arrays(kernel);
    AccessSurvey(arrays).apply(kernel);
    bool has_shuffles = false;
    for (auto &[name, array] : arrays) {
        if (!array.has_fixed_index) {
            choose_home(array, row_length);
        }
        has_shuffles = has_shuffles || array.home == RowArray::Shuffled;
    }
    const auto body_for = [&](bool shuffles) {
        const Stmt rewritten = AccessRewriter(arrays, row_length, shuffles).apply(kernel);
        return lane_loop_in(rewritten).as<For>()->body;
    };

    const bool has_copies = all_fit_in_shared_memory(kernel, arrays);
    const bool needs_rows = has_shuffles && (device.has_subgroups || !has_copies);
    const Expr lane = Variable::make(Int(32), gpu_thread_name(0));
    Stmt body = has_copies || !has_shuffles
                    ? body_for(false)
                    : exchange_through_memory(body_for(true), block.row() * row_length + lane);
    if (has_shuffles && device.has_subgroups) {
        body = IfThenElse::make(make_intrinsic(Intrinsic::HasFullSubgroups, Bool(), {row_length}),
                                body_for(true), body);
    }
    if (needs_rows && row_length != block.extent(0)) {
        body = IfThenElse::make(lane < lanes, body);
    }

    Stmt result = with_threads(kernel, arrays, needs_rows ? row_length : lanes, body);
    const bool several = device.control.has_several_shared_allocations;
    for (const auto &[name, array] : arrays) {
        if (array.home == RowArray::Shared || (array.home == RowArray::Shuffled && has_copies)) {
            result = add_shared_array(result, shared_name(name), array.type,
                                      simplify(array.copies * array.stride()), several);
        }
    }
    return has_shuffles && !has_copies
               ? add_shared_array(result, exchange_buffer, UInt(32),
                                  simplify(block.rows() * row_length), several)
               : result;
}

}  // namespace lanewise
