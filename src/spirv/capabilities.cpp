#include "spirv/capabilities.h"

#include "table/kernel_table.h"

#include <algorithm>

namespace lanewise::spirv {
namespace {

struct OptionalType {
    bool is_float;
    int bits;

    spv::Capability capability;
    table::Feature feature;
};

constexpr OptionalType optional_types[] = {
    {false, 8, spv::Capability::Int8, table::Int8},
    {false, 16, spv::Capability::Int16, table::Int16},
    {false, 64, spv::Capability::Int64, table::Int64},
    {true, 16, spv::Capability::Float16, table::Float16},
    {true, 64, spv::Capability::Float64, table::Float64},
};

/// Null for the types that every device has.
const OptionalType *find_optional_type(Type type) {
    for (const OptionalType &optional : optional_types) {
        if (optional.is_float == type.is_float() && optional.bits == type.bits()) {
            return &optional;
        }
    }
    return nullptr;
}

}  // namespace

void Capabilities::require_arithmetic(Type type) {
    if (const OptionalType *optional = find_optional_type(type)) {
        if (!device_.has_fast_int16 || optional->feature != table::Int16) {
            device_.require(type, func);
        }
        add(optional->capability, optional->feature);
    }
}

void Capabilities::require_storage(Type type) {
    device_.require(type, func);
    if (type.bits() == 8) {
        add(spv::Capability::StorageBuffer8BitAccess, table::Storage8);
    } else if (type.bits() == 16) {
        add(spv::Capability::StorageBuffer16BitAccess, table::Storage16);
    } else {
        require_arithmetic(type);
    }
}

void Capabilities::require_conversion(Type type) {
    if (device_.has_fast_int16 && type.is_int_or_uint() && type.bits() == 16) {
        require_arithmetic(type);
        return;
    }
    device_.require(type, func);
    converted_.insert(type.element_of());
}

void Capabilities::finish() {
    for (const Type type : converted_) {
        const bool stored = (type.bits() == 8 && (features_ & table::Storage8) != 0) ||
                            (type.bits() == 16 && (features_ & table::Storage16) != 0);
        if (!stored) {
            require_arithmetic(type);
        }
    }
    if (device_.has_fast_int16) {
        features_ |= table::FastInt16;
    }
    if (device_.least_subgroup_size > 0) {
        features_ |= table::FullSubgroups;
    }
    if (device_.float16_form == Float16Form::Native && device_.float_mode != FloatMode::Fast) {
        require_exact_float16();
    }
}

void Capabilities::require_atomics(Type type, spv::StorageClass storage) {
    require_arithmetic(type);
    const bool is_shared = storage == spv::StorageClass::Workgroup;
    if (type == Float(32)) {
        add(spv::Capability::AtomicFloat32AddEXT,
            is_shared ? table::SharedFloatAdd32 : table::BufferFloatAdd32);
    } else if (type == Float(64)) {
        add(spv::Capability::AtomicFloat64AddEXT,
            is_shared ? table::SharedFloatAdd64 : table::BufferFloatAdd64);
    } else if (type.bits() == 64) {
        add(spv::Capability::Int64Atomics,
            is_shared ? table::SharedAtomics64 : table::BufferAtomics64);
    }
}

void Capabilities::require_dot_products() {
    add(spv::Capability::DotProduct, table::DotProduct);
    add(spv::Capability::DotProductInput4x8BitPacked, table::DotProduct);
}

void Capabilities::require_subgroup_shuffles() {
    add(spv::Capability::GroupNonUniform, table::SubgroupShuffles);
    add(spv::Capability::GroupNonUniformBallot, table::SubgroupShuffles);
    add(spv::Capability::GroupNonUniformShuffle, table::SubgroupShuffles);
}

void Capabilities::require_subgroup_arithmetic() {
    add(spv::Capability::GroupNonUniform, table::SubgroupArithmetic);
    add(spv::Capability::GroupNonUniformVote, table::SubgroupArithmetic);
    add(spv::Capability::GroupNonUniformArithmetic, table::SubgroupArithmetic);
}

void Capabilities::require_matrices(Type element) {
    add(spv::Capability::CooperativeMatrixKHR, table::Matrices);
    add(spv::Capability::VulkanMemoryModel, table::MemoryModel);
    add(spv::Capability::VulkanMemoryModelDeviceScope, table::DeviceScope);
    if (const OptionalType *optional = find_optional_type(element)) {
        add(optional->capability, optional->feature);
    }
}

void Capabilities::require_exact_float16() {
    add(spv::Capability::DenormPreserve, table::ExactFloat16);
    add(spv::Capability::SignedZeroInfNanPreserve, table::ExactFloat16);
    add(spv::Capability::RoundingModeRTE, table::ExactFloat16);
}

std::vector<std::string> Capabilities::extensions() const {
    std::vector<std::string> names;
    for (const table::FeatureNames &known : table::feature_names) {
        if ((features_ & known.feature) != 0 && !known.spirv_extension.empty() &&
            std::count(names.begin(), names.end(), known.spirv_extension) == 0) {
            names.emplace_back(known.spirv_extension);
        }
    }
    return names;
}

void Capabilities::add(spv::Capability capability, uint32_t feature) {
    capabilities_.insert(capability);
    features_ |= feature;
}

}  // namespace lanewise::spirv
