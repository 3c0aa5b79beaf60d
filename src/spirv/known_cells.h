#pragma once

#include "spirv/function_builder.h"
#include "spirv/resources.h"

namespace lanewise::spirv {

/// Prints loads and stores, and leaves out a load whose value is at hand.
///
/// A buffer that the kernel never writes is constant. For private and shared arrays, this remembers
/// what was loaded or stored since the start of the current block. So a tile of registers with
/// constant indices ends up with no load, and then with no store either.
class KnownCells {
public:
    explicit KnownCells(FunctionBuilder &function) : function_(function) {}

    Id load(const Resources::Pointer &pointer, Type type);
    void store(const Resources::Pointer &pointer, Id value);

    /// For a barrier or an atomic operation.
    void forget_all() { arrays_.clear(); }

private:
    /// Values by pointer. Two constant indices are different cells. Any others may be the same.
    struct Cells {
        std::map<Id, Id> at_constant_index;
        std::map<Id, Id> at_other_index;

        Id &operator[](const Resources::Pointer &pointer) {
            return (pointer.has_constant_index ? at_constant_index : at_other_index)[pointer.id];
        }
    };

    Cells &cells_of(const Resources::Pointer &pointer);

    FunctionBuilder &function_;
    Id block_ = 0;
    std::map<Id, Cells> arrays_;
};

}  // namespace lanewise::spirv
