#include "offload/offloader.h"

#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "offload/stand_ins.h"

#include <algorithm>
#include <cstring>

namespace lanewise {
namespace {

constexpr char table_variable[] = "lanewise.kernel_table";
constexpr char table_buffer[] = "lanewise_kernel_table";

Expr null_pointer() {
    return reinterpret(Handle(), make_zero(UInt(64)));
}

/// A pointer to a copy of `values`, which all have one type.
Expr array_of(const std::vector<Expr> &values) {
    return values.empty() ? null_pointer()
                          : Call::make(Handle(), Call::make_struct, values, Call::Intrinsic);
}

Expr user_context() {
    return Call::make(type_of<void *>(), Call::get_user_context, {}, Call::PureIntrinsic);
}

Expr runtime_interface() {
    return Call::make(type_of<const halide_device_interface_t *>(),
                      table::device_interface_function, {}, Call::Extern);
}

Expr grid_of(const Stmt &kernel) {
    const KernelLoops loops = find_kernel_loops(kernel);
    std::vector<Expr> extents;
    for (const auto &nest : {loops.blocks, loops.threads}) {
        for (const For *loop : nest) {
            extents.push_back(loop ? extent_of(loop) : 1);
        }
    }
    return array_of(extents);
}

table::Precondition precondition_of(const Assumption &assumption) {
    if (popcount64(assumption.modulus) != 1) {
        internal_error("a launch can't test a word modulo {}", assumption.modulus);
    }
    return {static_cast<uint32_t>(assumption.word), assumption.modulus - 1, assumption.remainder};
}

/// The pipeline's own words: those for the shader, then those that only the runtime reads.
class LaunchWords {
public:
    explicit LaunchWords(const KernelArguments &arguments)
        : first_(arguments.first_own_word()), words_(arguments.words) {}

    /// The index of a word that holds `value`.
    uint32_t index_of(const Expr &value) {
        const Expr word = simplify(value);
        const size_t position = std::find_if(words_.begin(), words_.end(),
                                             [&](const Expr &e) { return equal(e, word); }) -
                                words_.begin();
        if (position == words_.size()) {
            words_.push_back(word);
        }
        return first_ + static_cast<uint32_t>(position);
    }

    uint32_t total() const { return first_ + static_cast<uint32_t>(words_.size()); }

    Expr array() const {
        std::vector<Expr> bits;
        bits.reserve(words_.size());
        for (const Expr &word : words_) {
            bits.push_back(reinterpret(UInt(32), word));
        }
        return array_of(bits);
    }

private:
    uint32_t first_;
    std::vector<Expr> words_;
};

VariantEntry entry_of(const ShaderVariant &variant, LaunchWords &words) {
    VariantEntry entry;
    for (const Assumption &assumption : variant.plan.assumptions) {
        entry.preconditions.push_back(precondition_of(assumption));
    }
    if (variant.plan.has_subgroup_shuffles) {
        // It reads whole blocks, which only a variant with a precondition may. This one always
        // holds.
        entry.preconditions.push_back({0, 0, 0});
    }
    entry.spirv = variant.shader.spirv;
    for (const Expr &value : variant.shader.specializations) {
        entry.specializations.push_back(words.index_of(value));
    }
    // Saturated, so that the runtime refuses a size that would wrap to a small one.
    const Expr most = make_const(Int(64), std::numeric_limits<int32_t>::max());
    const Expr shared_bytes = cast<int32_t>(min(variant.shader.shared_bytes, most));
    entry.shared_bytes_word = words.index_of(shared_bytes);
    entry.features = variant.shader.features;
    entry.float_controls = variant.shader.float_controls;
    entry.least_subgroup_size = variant.least_subgroup_size;
    entry.product = variant.product;
    entry.array_lengths = variant.shader.array_lengths;
    entry.fixed_shared_bytes = as_const_int(simplify(shared_bytes)).value_or(0);
    const KernelLoops loops = find_kernel_loops(variant.ir);
    std::transform(loops.threads.begin(), loops.threads.end(), entry.fixed_threads.begin(),
                   [](const For *loop) {
                       return static_cast<int32_t>(
                           loop ? std::max<int64_t>(as_const_int(extent_of(loop)).value_or(0), 0)
                                : 1);
                   });
    return entry;
}

std::vector<BindingEntry> bindings_of(const KernelArguments &arguments, bool has_checks) {
    std::vector<BindingEntry> bindings;
    for (const KernelArguments::BufferArgument &buffer : arguments.buffers) {
        bindings.push_back({buffer.name, buffer.access, table::Role::Buffer, 0, buffer.is_aligned});
    }
    if (arguments.shader_words() > table::push_constant_words) {
        bindings.push_back({spill_buffer, table::Read, table::Role::Uniforms});
    }
    if (has_checks) {
        bindings.push_back({status_buffer, table::Read | table::Write, table::Role::Status});
    }
    return bindings;
}

class InterfaceRenamer : public Mutator {
    using Mutator::visit;

    Expr visit(const Call *op) override {
        return op->name == "halide_vulkan_device_interface" ? runtime_interface()
                                                            : Mutator::visit(op);
    }
};

/// Halide calls malloc even for a Func that lives on the device alone, with a size of zero.
class EmptyAllocationsOnStack : public Mutator {
    using Mutator::visit;

    Stmt visit(const Allocate *op) override {
        if (!is_const_zero(op->condition) || op->new_expr.defined()) {
            return Mutator::visit(op);
        }
        return make_array(op->name, op->type, MemoryType::Stack, 1, mutate(op->body));
    }
};

/// Lets the runtime see the table before `pipeline` looks at its arguments.
Stmt unless_only_prepared(const Stmt &pipeline) {
    const std::string name = "lanewise.begun";
    const Expr answer = Variable::make(Int(32), name);
    const Expr begin =
        Call::make(Int(32), table::begin_function,
                   {user_context(), Variable::make(Handle(), table_variable)}, Call::Extern);
    return LetStmt::make(name, begin,
                         Block::make(AssertStmt::make(answer >= 0, answer),
                                     IfThenElse::make(answer != table::only_prepared, pipeline)));
}

}  // namespace

void DeviceKernel::add_variant(ShaderVariant variant) {
    if (!variants.empty() && variants.back().shader.spirv == variant.shader.spirv) {
        variants.pop_back();
    }
    variants.push_back(std::move(variant));
}

ShaderInterface shader_interface(const Stmt &kernel, const KernelArguments &arguments) {
    ShaderInterface interface;
    const bool has_checks = find_kernel_memory(kernel).find_buffer(status_buffer) != nullptr;
    for (const BindingEntry &binding : bindings_of(arguments, has_checks)) {
        interface.bindings.push_back(binding.name);
    }
    interface.argument_words = arguments.shader_words();
    return interface;
}

Stmt Offloader::launch(const DeviceKernel &kernel) {
    KernelEntry entry;
    entry.name = kernel.name;
    const bool has_checks = kernel.status_words > 0;
    entry.bindings = bindings_of(kernel.arguments, has_checks);
    entry.terms = kernel.indices.terms;
    std::vector<Expr> buffers;
    for (const KernelArguments::BufferArgument &buffer : kernel.arguments.buffers) {
        if (const auto term = kernel.indices.of_buffer.find(buffer.name);
            term != kernel.indices.of_buffer.end()) {
            entry.bindings[buffers.size()].index_term = term->second + 1;
        }
        buffers.push_back(buffer.handle);
    }
    LaunchWords words(kernel.arguments);
    for (const ShaderVariant &variant : kernel.variants) {
        entry.variants.push_back(entry_of(variant, words));
    }
    entry.word_count = words.total();
    entry.shader_words = kernel.arguments.shader_words();
    entry.status_words = kernel.status_words;
    const PrivateArray largest = largest_private_array(kernel.variants.back().ir);
    entry.private_func = largest.func;
    entry.private_bytes = largest.bytes;

    const int index = static_cast<int>(kernels_.size());
    kernels_.push_back(std::move(entry));

    const Expr status = has_checks ? Variable::make(Handle(), status_buffer) : null_pointer();
    Stmt launch = call_extern_and_assert(table::launch_function,
                                         {user_context(), Variable::make(Handle(), table_variable),
                                          index, grid_of(kernel.variants.back().ir), words.array(),
                                          array_of(buffers), status});
    if (has_checks) {
        launch = with_status_words(kernel.status_words,
                                   Block::make({launch, kernel.report, Free::make(status_buffer)}));
    }
    if (target_.features_any_of({Target::Profile, Target::ProfileByTimer})) {
        // Halide's profiler samples the host, which has to stay in this Func while the kernel runs.
        launch = Block::make(
            launch, call_extern_and_assert("halide_device_sync_global", {runtime_interface()}));
    }
    return kernel.arguments.extents.wrap(launch);
}

Stmt Offloader::finish(const Stmt &pipeline) const {
    Stmt result = use_stand_ins(InterfaceRenamer().apply(pipeline));
    if (kernels_.empty()) {
        return result;
    }
    result = unless_only_prepared(
        Block::make(EmptyAllocationsOnStack().apply(result),
                    call_extern_and_assert(table::flush_function, {user_context()})));

    const std::vector<uint8_t> bytes = write_kernel_table(kernels_);
    Buffer<uint32_t> storage(static_cast<int>(bytes.size() / sizeof(uint32_t)), table_buffer);
    std::memcpy(storage.data(), bytes.data(), bytes.size());
    const Expr handle =
        Variable::make(type_of<halide_buffer_t *>(), storage.name() + ".buffer", storage);
    return LetStmt::make(table_variable,
                         Call::make(Handle(), Call::buffer_get_host, {handle}, Call::Extern),
                         result);
}

}  // namespace lanewise
