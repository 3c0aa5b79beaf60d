#include "spirv/matrices.h"

#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "matrices/tiles.h"

namespace lanewise::spirv {

using spv::Op;
using table::DeviceConstant;

void Matrices::declare(const MatrixArray &array) {
    const Type element = type_of_component(array.component);
    module_.capabilities().require_matrices(element);
    const auto constant = [&](DeviceConstant id) {
        return module_.specialization_constant(word(id));
    };
    const Id rows = constant(array.use == MatrixArray::Right ? DeviceConstant::MatrixDepth
                                                             : DeviceConstant::MatrixRows);
    const Id columns = constant(array.use == MatrixArray::Left ? DeviceConstant::MatrixDepth
                                                               : DeviceConstant::MatrixColumns);
    constexpr spv::CooperativeMatrixUse uses[] = {spv::CooperativeMatrixUse::MatrixAKHR,
                                                  spv::CooperativeMatrixUse::MatrixBKHR,
                                                  spv::CooperativeMatrixUse::MatrixAccumulatorKHR};
    const Id matrix = module_.interned_type(
        Op::OpTypeCooperativeMatrixKHR,
        {module_.type(element), module_.uint_constant(word(spv::Scope::Subgroup)), rows, columns,
         module_.uint_constant(word(uses[array.use]))});
    const Id all = module_.interned_type(Op::OpTypeArray, {matrix, constant(array.count)});
    arrays_[array.name] = {function_.local_variable(all), matrix, element};
}

void Matrices::print(const Call *call, const std::function<Id(const Expr &)> &print) {
    // A matrix is named by two arguments: its array, and its index there.
    const auto name_at = [&](size_t arg) { return call->args[arg].as<StringImm>()->value; };
    const auto array_at = [&](size_t arg) { return arrays_.at(name_at(arg)); };
    const auto pointer_at = [&](size_t arg) {
        const Array array = array_at(arg);
        return function_.value(Op::OpAccessChain,
                               module_.pointer_type(spv::StorageClass::Function, array.matrix_type),
                               {array.variable, print(call->args[arg + 1])});
    };
    const auto matrix_at = [&](size_t arg) {
        return function_.effect(Op::OpLoad, array_at(arg).matrix_type, {pointer_at(arg)});
    };
    const auto assign = [&](Op op, const Words &operands) {
        const Id value = function_.effect(op, array_at(0).matrix_type, operands);
        function_.statement(Op::OpStore, {pointer_at(0), value});
    };

    const std::optional<Intrinsic> op = intrinsic_of(call);
    if (op == Intrinsic::MatrixZero) {
        assign(Op::OpCompositeConstruct, {module_.constant(array_at(0).element, 0)});
    } else if (op == Intrinsic::MatrixMultiplyAdd) {
        using Mask = spv::CooperativeMatrixOperandsMask;
        const auto if_signed = [&](size_t arg, Mask mask) {
            return array_at(arg).element.is_int() ? word(mask) : 0;
        };
        const uint32_t signs = if_signed(2, Mask::MatrixASignedComponentsKHR) |
                               if_signed(4, Mask::MatrixBSignedComponentsKHR) |
                               if_signed(0, Mask::MatrixCSignedComponentsKHR) |
                               if_signed(0, Mask::MatrixResultSignedComponentsKHR);
        assign(Op::OpCooperativeMatrixMulAddKHR, {matrix_at(2), matrix_at(4), matrix_at(0), signs});
    } else if (op == Intrinsic::MatrixLoad || op == Intrinsic::MatrixStore) {
        const Resources::Pointer cell = resources_.cell(name_at(2), print(call->args[3]));
        const auto layout = is_const_one(call->args[5])
                                ? spv::CooperativeMatrixLayout::ColumnMajorKHR
                                : spv::CooperativeMatrixLayout::RowMajorKHR;
        const Words shape{module_.uint_constant(word(layout)), print(call->args[4])};
        if (op == Intrinsic::MatrixLoad) {
            assign(Op::OpCooperativeMatrixLoadKHR,
                   join(join({cell.id}, shape), cell.load_operands));
        } else {
            function_.statement(Op::OpCooperativeMatrixStoreKHR,
                                join(join({cell.id, matrix_at(0)}, shape), cell.store_operands));
        }
    } else {
        internal_error("the SPIR-V emitter can't print {}", Expr(call));
    }
}

}  // namespace lanewise::spirv
