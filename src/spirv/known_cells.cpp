#include "spirv/known_cells.h"

namespace lanewise::spirv {

Id KnownCells::load(const Resources::Pointer &pointer, Type type) {
    if (pointer.is_read_only) {
        return function_.value(spv::Op::OpLoad, type, {pointer.id});
    }
    const auto fetch = [&] {
        return function_.effect(spv::Op::OpLoad, type, join({pointer.id}, pointer.load_operands));
    };
    if (pointer.storage == spv::StorageClass::StorageBuffer) {
        return fetch();  // another name may stand for the same memory
    }
    Id &value = cells_of(pointer)[pointer];
    value = value != 0 ? value : fetch();
    return value;
}

void KnownCells::store(const Resources::Pointer &pointer, Id value) {
    function_.statement(spv::Op::OpStore, join({pointer.id, value}, pointer.store_operands));
    Cells &cells = cells_of(pointer);
    cells.at_other_index.clear();
    if (!pointer.has_constant_index) {
        cells.at_constant_index.clear();
    }
    cells[pointer] = value;
}

KnownCells::Cells &KnownCells::cells_of(const Resources::Pointer &pointer) {
    if (std::exchange(block_, function_.block()) != function_.block()) {
        forget_all();
    }
    return arrays_[pointer.variable];
}

}  // namespace lanewise::spirv
