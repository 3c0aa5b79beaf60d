#pragma once

#include "ir/kernel_memory.h"
#include "spirv/emit_spirv.h"
#include "spirv/function_builder.h"

namespace lanewise::spirv {

/// Declares what a kernel reads and writes, as it is first used, and makes pointers into it.
class Resources {
public:
    struct Pointer {
        Id id;
        Id variable;
        spv::StorageClass storage;
        bool has_constant_index;
        bool is_read_only;

        /// What follows the usual operands of a load or a store.
        Words load_operands, store_operands;
    };

    Resources(FunctionBuilder &function, const Stmt &kernel, const ShaderInterface &interface);

    /// Brings a shared or private array into scope.
    void push_array(const Allocate *op);
    void pop_array(const Allocate *op) { arrays_.pop(op->name); }

    /// Element `index` of an array, or of the view of a device buffer that has this `type`.
    Pointer element(const std::string &name, Type type, Id index);

    /// Element `index` of an array, whatever its type.
    Pointer cell(const std::string &name, Id index) {
        return element(name, arrays_.get(name).element, index);
    }

    /// An argument word, as an int32, which most of them are.
    Id load_argument(uint32_t index);

    /// Adds the decorations that depend on the whole kernel.
    void finish();

    /// The host's value for each specialization constant.
    const std::vector<Expr> &specializations() const { return specializations_; }

    /// How many of the last of those are lengths of shared arrays.
    uint32_t array_lengths() const { return word(specializations_.size() - thread_counts_); }

private:
    struct Array {
        Id variable;
        Type element;
        spv::StorageClass storage;
    };

    /// Whether the threads of a block may pass values to each other through `buffer`.
    bool is_coherent(const DeviceBuffer &buffer) const {
        return buffer.read && buffer.written && memory_.has_barriers;
    }

    void declare_thread_counts(const Stmt &kernel);
    Id declare_size(const Expr &size);
    Id declare_view(const std::string &name, Type type);
    Id load_spilled(uint32_t index);
    void bind(Id variable, const std::string &name);
    size_t binding_of(const std::string &name) const;
    Id declare_block(Id array, int stride);

    FunctionBuilder &function_;
    ModuleBuilder &module_;
    const ShaderInterface &interface_;
    KernelMemory memory_;
    Scope<Array> arrays_;
    std::vector<std::map<Id, Id>> views_;  // for each binding, from element type to variable
    Id push_constants_ = 0;
    Id spill_ = 0;
    std::vector<Expr> specializations_;
    size_t thread_counts_ = 0;  // the first specializations
};

}  // namespace lanewise::spirv
