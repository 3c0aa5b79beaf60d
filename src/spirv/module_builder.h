#pragma once

#include "device/profile.h"
#include "spirv/capabilities.h"

#include <array>
#include <map>
#include <optional>

namespace lanewise::spirv {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

template <typename Enum>
constexpr uint32_t word(Enum value) {
    return static_cast<uint32_t>(value);
}

void append_instruction(Words &section, spv::Op op, const Words &operands);

/// Builds all of a SPIR-V 1.3 compute module but its one function. Ids follow the order of the
/// calls, and nothing is named, so equal calls give equal bytes.
class ModuleBuilder {
public:
    explicit ModuleBuilder(const DeviceProfile &device);

    Capabilities &capabilities() { return capabilities_; }
    Id fresh_id() { return next_id_++; }
    Id entry_point() const { return entry_point_; }
    Id glsl_instructions() const { return glsl_instructions_; }

    /// Signed integers get signed types. SPIR-V lets the operation alone carry the sign, but the
    /// constant folder of SPIRV-Tools, which SwiftShader runs, goes by the type: on unsigned
    /// constants it folds SMin as UMin.
    Id type(Type type);
    Id pointer_type(spv::StorageClass storage, Id pointee);

    /// The module's one type with this opcode and these operands.
    Id interned_type(spv::Op op, const Words &operands);

    /// A type that no other request shares, so that it can be decorated.
    Id distinct_type(spv::Op op, const Words &operands);

    /// The scalar whose low `type.bits()` bits are those of `bits`.
    Id constant(Type type, uint64_t bits);
    Id uint_constant(uint32_t value) { return constant(UInt(32), value); }
    Id constant_vector(Type type, const Words &lanes);

    /// The bits of `id`, if it is a scalar constant.
    std::optional<uint64_t> bits_of(Id id) const;

    /// A 32-bit integer that the pipeline is given when it is created.
    Id specialization_constant(uint32_t spec_id);

    /// A bool that is false unless the runtime sets it.
    Id specialization_flag(uint32_t spec_id);

    Id global_variable(spv::StorageClass storage, Id pointee);

    Id input_variable(spv::BuiltIn builtin, Type type);

    void decorate(Id target, spv::Decoration decoration, const Words &literals = {});
    void decorate_first_member(Id type, spv::Decoration decoration, const Words &literals = {});

    void set_thread_counts(const std::array<uint32_t, 3> &counts) { thread_counts_ = counts; }

    /// Overrides the thread counts with constants, some of them specialization constants.
    void specialize_thread_counts(const std::array<Id, 3> &counts);

    Words finish(Words function);

private:
    Id declare_type(Type type);
    Id declare_value(spv::Op op, Id type, const Words &operands);
    Id interned_value(spv::Op op, Id type, const Words &operands);

    Capabilities capabilities_;
    Id next_id_ = 1;
    Id glsl_instructions_;
    Id entry_point_;
    std::array<uint32_t, 3> thread_counts_{1, 1, 1};
    std::map<std::pair<spv::Op, Words>, Id> interned_;
    std::map<Type, Id> types_;
    std::map<Id, uint64_t> scalar_constants_;
    std::map<uint32_t, Id> specializations_;  // by SpecId
    std::map<spv::BuiltIn, Id> inputs_;
    Words annotations_;
    Words declarations_;
};

/// `front`, then `back`.
Words join(Words front, const Words &back);

}  // namespace lanewise::spirv
