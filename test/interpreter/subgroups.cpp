#include "interpreter/subgroups.h"

#include "interpreter/arithmetic.h"
#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "matrices/tiles.h"

#include <algorithm>

namespace lanewise::test {
namespace {

Participants subgroup_of(const Thread &thread, const Participants &all) {
    Participants members;
    std::copy_if(all.begin(), all.end(), std::back_inserter(members),
                 [&](const auto &other) { return other.first->subgroup == thread.subgroup; });
    return members;
}

}  // namespace

bool is_subgroup_operation(const Call *call) {
    const std::optional<Intrinsic> op = intrinsic_of(call);
    return op == Intrinsic::Exchange || op == Intrinsic::SubgroupAgrees ||
           op == Intrinsic::SubgroupAdd || op == Intrinsic::SubgroupMin ||
           op == Intrinsic::SubgroupMax || op == Intrinsic::SubgroupElect;
}

Value subgroup_result(const Call *call, const Thread &thread, const Participants &all) {
    const Participants members = subgroup_of(thread, all);
    const std::optional<Intrinsic> op = intrinsic_of(call);
    if (op == Intrinsic::SubgroupElect) {
        return Value::of(members.back().first == &thread);
    }
    if (op == Intrinsic::SubgroupAgrees) {
        return Value::of(std::all_of(members.begin(), members.end(), [&](const auto &member) {
            return member.second == members[0].second;
        }));
    }
    if (op == Intrinsic::Exchange) {
        const auto at = [&](int64_t place) {
            const auto found =
                std::find_if(members.begin(), members.end(), [&](const auto &member) {
                    return member.first->place_in_subgroup == place;
                });
            if (found == members.end()) {
                throw Fault(
                    Fault::DivergentBarrier,
                    fmt::format("thread {} of the subgroup is not there to be read", place));
            }
            return found->second;
        };
        return at(at(thread.place_in_subgroup)[1].as_int())[0];
    }
    const IRNodeType node = op == Intrinsic::SubgroupAdd   ? IRNodeType::Add
                            : op == Intrinsic::SubgroupMin ? IRNodeType::Min
                                                           : IRNodeType::Max;
    Value total = members[0].second[0];
    for (size_t i = 1; i < members.size(); i++) {
        total.bits[0] = apply_binary(node, total.type, total[0], members[i].second[0][0]);
    }
    return total;
}

void MatrixUnit::allocate(const MatrixArray &array) {
    arrays_.insert_or_assign(array.name, array);
    matrices_.clear();
}

int MatrixUnit::constant(table::DeviceConstant id) const {
    return static_cast<int>(options_.device_constants.at(id));
}

void MatrixUnit::run(const Call *call, const Participants &all, Accessor now) {
    std::set<int> done;
    for (const auto &[thread, args] : all) {
        if (!done.insert(thread->subgroup).second) {
            continue;
        }
        const Participants members = subgroup_of(*thread, all);
        const auto agrees = [&, &first = args](const auto &member) {
            return member.second == first;
        };
        if (static_cast<int>(members.size()) != options_.subgroup_size ||
            !std::all_of(members.begin(), members.end(), agrees)) {
            throw Fault(Fault::DivergentBarrier, "a subgroup does not use a matrix all together");
        }
        now.thread = thread->id;
        run_for_subgroup(call, *thread, args, now);
    }
}

MatrixUnit::Matrix MatrixUnit::matrix_at(const Call *call, size_t arg, const Thread &thread,
                                         const std::vector<Value> &args) {
    using table::DeviceConstant;
    const MatrixArray &array = arrays_.at(call->args[arg].as<StringImm>()->value);
    const int64_t index = args[arg + 1].as_int();
    if (index < 0 || index >= constant(array.count)) {
        throw Fault(Fault::OutOfBounds,
                    fmt::format("there is no matrix {} in {}", index, array.name));
    }
    return {type_of_component(array.component),
            constant(array.use == MatrixArray::Right ? DeviceConstant::MatrixDepth
                                                     : DeviceConstant::MatrixRows),
            constant(array.use == MatrixArray::Left ? DeviceConstant::MatrixDepth
                                                    : DeviceConstant::MatrixColumns),
            matrices_[{array.name, thread.subgroup, index}]};
}

void MatrixUnit::run_for_subgroup(const Call *call, const Thread &thread,
                                  const std::vector<Value> &args, const Accessor &who) {
    const Matrix own = matrix_at(call, 0, thread, args);
    const std::optional<Intrinsic> op = intrinsic_of(call);
    if (op == Intrinsic::MatrixZero || op == Intrinsic::MatrixLoad) {
        own.elements.assign(static_cast<size_t>(own.rows) * own.columns, 0);
    }
    if (op == Intrinsic::MatrixMultiplyAdd) {
        const Matrix a = matrix_at(call, 2, thread, args), b = matrix_at(call, 4, thread, args);
        for (int i = 0; i < own.rows * own.columns; i++) {
            for (int k = 0; k < a.columns; k++) {
                const uint64_t left = apply_cast(own.element, a.element,
                                                 a.elements.at(i / own.columns * a.columns + k));
                const uint64_t right = apply_cast(own.element, b.element,
                                                  b.elements.at(k * b.columns + i % own.columns));
                own.elements.at(i) =
                    apply_binary(IRNodeType::Add, own.element, own.elements.at(i),
                                 apply_binary(IRNodeType::Mul, own.element, left, right));
            }
        }
    } else if (op != Intrinsic::MatrixZero) {
        // Until the memory pass, these arrays hold words.
        Memory &memory = *thread.memories.get(call->args[2].as<StringImm>()->value);
        const int per_word = 4 / own.element.bytes();
        if (args[3].as_int() % 4 != 0 || args[4].as_int() % 4 != 0) {
            throw Fault(Fault::Invalid, "a matrix's lines don't start at multiples of 16 bytes");
        }
        for (int i = 0; i < own.rows * own.columns; i++) {
            const int row = i / own.columns, column = i % own.columns;
            const int64_t line = args[5][0] != 0 ? column : row,
                          place = args[5][0] != 0 ? row : column;
            const int64_t index = (args[3].as_int() + line * args[4].as_int()) * per_word + place;
            if (op == Intrinsic::MatrixLoad) {
                own.elements[i] = memory.load(own.element, index, who, false);
            } else {
                memory.store(own.element, index, own.elements.at(i), who, false);
            }
        }
    }
}

}  // namespace lanewise::test
