#include "spirv/resources.h"

#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/nodes.h"
#include "table/kernel_table.h"

#include <algorithm>

namespace lanewise::spirv {

using spv::Decoration;
using spv::Op;
using spv::StorageClass;

Resources::Resources(FunctionBuilder &function, const Stmt &kernel,
                     const ShaderInterface &interface)
    : function_(function), module_(function.module()), interface_(interface),
      memory_(find_kernel_memory(kernel)), views_(interface.bindings.size()) {
    declare_thread_counts(kernel);
}

void Resources::push_array(const Allocate *op) {
    module_.capabilities().require_arithmetic(op->type);
    const Id element_type = module_.type(op->type);
    if (op->memory_type == MemoryType::GPUShared) {
        const Id length = declare_size(op->extents[0]);
        const Id type = module_.interned_type(Op::OpTypeArray, {element_type, length});
        const Id variable = module_.global_variable(StorageClass::Workgroup, type);
        arrays_.push(op->name, {variable, op->type, StorageClass::Workgroup});
    } else {
        const Id length = module_.uint_constant(std::max(op->constant_allocation_size(), 1));
        const Id type = module_.interned_type(Op::OpTypeArray, {element_type, length});
        arrays_.push(op->name, {function_.local_variable(type), op->type, StorageClass::Function});
    }
}

Resources::Pointer Resources::element(const std::string &name, Type type, Id index) {
    const Id element_type = module_.type(type);
    StorageClass storage = StorageClass::StorageBuffer;
    Words chain;
    if (const Array *array = arrays_.find(name)) {
        if (array->element != type) {
            internal_error("the array {} is accessed as {}, which is not its type", name, type);
        }
        storage = array->storage;
        chain = {array->variable, index};
    } else {
        chain = {declare_view(name, type), module_.uint_constant(0), index};
    }
    const DeviceBuffer *buffer =
        storage == StorageClass::StorageBuffer ? memory_.find_buffer(name) : nullptr;
    Pointer pointer{
        function_.value(Op::OpAccessChain, module_.pointer_type(storage, element_type), chain),
        chain[0],
        storage,
        module_.bits_of(index).has_value(),
        buffer && !buffer->written,
        {},
        {}};
    if (module_.capabilities().has_vulkan_memory_model() &&
        (buffer ? is_coherent(*buffer) : storage == StorageClass::Workgroup)) {
        using Mask = spv::MemoryAccessMask;
        const Id scope = module_.uint_constant(word(spv::Scope::Workgroup));
        pointer.load_operands = {word(Mask::NonPrivatePointer) | word(Mask::MakePointerVisible),
                                 scope};
        pointer.store_operands = {word(Mask::NonPrivatePointer) | word(Mask::MakePointerAvailable),
                                  scope};
    }
    return pointer;
}

Id Resources::load_argument(uint32_t index) {
    if (index >= interface_.argument_words) {
        internal_error("there is no argument word {}", index);
    }
    if (index >= table::push_constant_words) {
        return load_spilled(index - table::push_constant_words);
    }
    const Id word_type = module_.type(Int(32));
    if (push_constants_ == 0) {
        const uint32_t length = std::min(interface_.argument_words, table::push_constant_words);
        const Id array =
            module_.distinct_type(Op::OpTypeArray, {word_type, module_.uint_constant(length)});
        push_constants_ =
            module_.global_variable(StorageClass::PushConstant, declare_block(array, 4));
    }
    const Id pointer_type = module_.pointer_type(StorageClass::PushConstant, word_type);
    const Id pointer =
        function_.value(Op::OpAccessChain, pointer_type,
                        {push_constants_, module_.uint_constant(0), module_.uint_constant(index)});
    return function_.value(Op::OpLoad, word_type, {pointer});
}

/// An array in a uniform buffer steps by 16 bytes, so each of its elements holds four words.
Id Resources::load_spilled(uint32_t index) {
    const Id word_type = module_.type(Int(32));
    if (spill_ == 0) {
        const uint32_t length = (interface_.argument_words - table::push_constant_words + 3) / 4;
        const Id array = module_.distinct_type(
            Op::OpTypeArray, {module_.type(Int(32, 4)), module_.uint_constant(length)});
        spill_ = module_.global_variable(StorageClass::Uniform, declare_block(array, 16));
        bind(spill_, spill_buffer);
    }
    const Id pointer =
        function_.value(Op::OpAccessChain, module_.pointer_type(StorageClass::Uniform, word_type),
                        {spill_, module_.uint_constant(0), module_.uint_constant(index / 4),
                         module_.uint_constant(index % 4)});
    return function_.value(Op::OpLoad, word_type, {pointer});
}

void Resources::finish() {
    for (size_t binding = 0; binding < views_.size(); binding++) {
        if (views_[binding].size() > 1 &&
            memory_.find_buffer(interface_.bindings[binding])->written) {
            for (const auto &[type, variable] : views_[binding]) {
                module_.decorate(variable, Decoration::Aliased);
            }
        }
    }
}

void Resources::declare_thread_counts(const Stmt &kernel) {
    const KernelLoops loops = find_kernel_loops(kernel);
    std::array<uint32_t, 3> literals{};
    std::array<Id, 3> ids{};
    for (int d = 0; d < 3; d++) {
        const Expr count = loops.threads[d] ? extent_of(loops.threads[d]) : 1;
        literals[d] = word(std::max<int64_t>(as_const_int(count).value_or(1), 1));
        ids[d] = declare_size(count);
    }
    module_.set_thread_counts(literals);
    thread_counts_ = specializations_.size();
    if (!specializations_.empty()) {
        module_.specialize_thread_counts(ids);
    }
}

/// SPIR-V has no empty arrays or workgroups, so a size is at least one.
Id Resources::declare_size(const Expr &size) {
    if (const std::optional<int64_t> constant = as_const_int(size)) {
        return module_.uint_constant(word(std::max<int64_t>(*constant, 1)));
    }
    specializations_.push_back(Max::make(size, 1));
    return module_.specialization_constant(word(specializations_.size() - 1));
}

size_t Resources::binding_of(const std::string &name) const {
    const std::vector<std::string> &names = interface_.bindings;
    const size_t binding = std::find(names.begin(), names.end(), name) - names.begin();
    if (binding == names.size()) {
        internal_error("the buffer {} has no binding", name);
    }
    return binding;
}

void Resources::bind(Id variable, const std::string &name) {
    module_.decorate(variable, Decoration::DescriptorSet, {0});
    module_.decorate(variable, Decoration::Binding, {word(binding_of(name))});
}

Id Resources::declare_view(const std::string &name, Type type) {
    const Id element_type = module_.type(type);
    Id &variable = views_[binding_of(name)][element_type];
    if (variable != 0) {
        return variable;
    }

    module_.capabilities().require_storage(type);
    const Id array = module_.distinct_type(Op::OpTypeRuntimeArray, {element_type});
    const Id block = declare_block(array, type.bytes() * type.lanes());
    variable = module_.global_variable(StorageClass::StorageBuffer, block);
    bind(variable, name);

    // These two go on the member, where GLSL compilers put them and so every driver looks.
    const DeviceBuffer &buffer = *memory_.find_buffer(name);
    if (!buffer.written) {
        module_.decorate_first_member(block, Decoration::NonWritable);
    } else if (is_coherent(buffer) && !module_.capabilities().has_vulkan_memory_model()) {
        module_.decorate_first_member(block, Decoration::Coherent);
    }
    return variable;
}

Id Resources::declare_block(Id array, int stride) {
    module_.decorate(array, Decoration::ArrayStride, {word(stride)});
    const Id block = module_.distinct_type(Op::OpTypeStruct, {array});
    module_.decorate(block, Decoration::Block);
    module_.decorate_first_member(block, Decoration::Offset, {0});
    return block;
}

}  // namespace lanewise::spirv
