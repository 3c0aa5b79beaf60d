#include "offload/bind_arguments.h"

#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/words.h"
#include "table/kernel_table.h"

namespace lanewise {
namespace {

Expr read_word(Type type, uint32_t word) {
    return make_intrinsic(Intrinsic::Argument, type, {static_cast<int>(word)});
}

/// `index + offset`, in a form that keeps a Ramp a Ramp.
Expr add_offset(const Expr &index, const Expr &offset) {
    if (const auto *ramp = index.as<Ramp>()) {
        return Ramp::make(add_offset(ramp->base, offset), ramp->stride, ramp->lanes);
    }
    if (const auto *broadcast = index.as<Broadcast>()) {
        return Broadcast::make(add_offset(broadcast->value, offset), broadcast->lanes);
    }
    return Add::make(index, broadcast_to(offset, index.type().lanes()));
}

class ArgumentBinder : public Mutator {
public:
    ArgumentBinder(const Stmt &kernel, KernelArguments &arguments) : arguments_(arguments) {
        for (const DeviceBuffer &buffer : find_kernel_memory(kernel).buffers) {
            if (buffer.name == status_buffer) {
                continue;
            }
            const auto position = static_cast<uint32_t>(arguments.buffers.size());
            const Expr offset = read_word(Int(32), table::first_offset_word + position);
            buffers_[buffer.name] = {position, prologue_.bind(offset, buffer.name + ".offset")};
            arguments.buffers.push_back(
                {buffer.name, buffer_handle(buffer.name, Buffer<>(), Parameter()),
                 (buffer.read ? table::Read : 0U) | (buffer.written ? table::Write : 0U)});
        }
    }

    Stmt bind(const Stmt &kernel) { return with_prologue(apply(kernel), prologue_); }

private:
    struct BufferState {
        uint32_t position;
        Expr offset;
    };

    using Mutator::visit;

    /// The variable carries its Buffer or Parameter, by which Halide finds a pipeline's inputs.
    static Expr buffer_handle(const std::string &name, const Buffer<> &image,
                              const Parameter &param) {
        return Variable::make(type_of<halide_buffer_t *>(), name + ".buffer", image, param,
                              ReductionDomain());
    }

    Expr pass_word(const Expr &host_value) {
        const uint32_t word = arguments_.shader_words();
        arguments_.words.push_back(host_value);
        return read_word(host_value.type(), word);
    }

    /// Adds words for `value` and returns the expression that rebuilds it in the kernel.
    Expr pass(const Expr &value) {
        const Type type = value.type();
        if (type.is_vector()) {
            std::vector<Expr> lanes;
            lanes.reserve(type.lanes());
            for (int lane = 0; lane < type.lanes(); lane++) {
                lanes.push_back(pass(lane_of(value, lane)));
            }
            return concat(lanes);
        }
        std::vector<Expr> words = to_words(value);
        for (Expr &word : words) {
            word = pass_word(word);
        }
        return from_words(type, words);
    }

    /// The kernel's copy of the host variable `op`, converted to `type` by the host.
    Expr import(const Variable *op, Type type) {
        Expr &copy = imports_[{op->name, type}];
        if (!copy.defined()) {
            copy = prologue_.bind(pass(cast(type, op)), op->name);
        }
        return copy;
    }

    Expr visit(const Variable *op) override {
        if (const Expr *replacement = locals_.find(op->name)) {
            return replacement->defined() ? *replacement : op;
        }
        if (op->type.is_handle()) {
            refuse(current_func(),
                   "uses the pointer \"{}\" in a GPU kernel, where an address on the host means "
                   "nothing. Compute that Func on the host.",
                   op->name);
        }
        return import(op, op->type);
    }

    /// The host narrows its own 64-bit integers, so that the device need not have them.
    Expr visit(const Cast *op) override {
        const auto *variable = op->value.as<Variable>();
        if (variable && !locals_.contains(variable->name) && variable->type == Int(64) &&
            op->type == Int(32)) {
            return import(variable, op->type);
        }
        return Mutator::visit(op);
    }

    const BufferState *find_buffer(const std::string &name) const {
        const auto found = buffers_.find(name);
        return found == buffers_.end() ? nullptr : &found->second;
    }

    Expr mutate_index(const std::string &name, const Expr &index) {
        const BufferState *buffer = find_buffer(name);
        return buffer ? add_offset(mutate(index), buffer->offset) : mutate(index);
    }

    /// What Halide knows of an index into a device buffer stops holding once it has an offset.
    ModulusRemainder alignment(const std::string &name, const ModulusRemainder &known) const {
        return find_buffer(name) ? ModulusRemainder() : known;
    }

    void note_alignment(const std::string &name, Type type, const Parameter &param) {
        if (const BufferState *buffer = find_buffer(name)) {
            KernelArguments::BufferArgument &argument = arguments_.buffers[buffer->position];
            argument.element_bytes = type.bytes();
            argument.is_aligned |=
                param.defined() && param.host_alignment() % table::range_alignment == 0;
        }
    }

    Expr visit(const Load *op) override {
        const BufferState *buffer = find_buffer(op->name);
        if (buffer && (op->image.defined() || op->param.defined())) {
            arguments_.buffers[buffer->position].handle =
                buffer_handle(op->name, op->image, op->param);
        }
        note_alignment(op->name, op->type, op->param);
        const Expr predicate = mutate(op->predicate);
        return make_load(op, op->type, mutate_index(op->name, op->index), predicate,
                         alignment(op->name, op->alignment));
    }

    Stmt visit(const Store *op) override {
        note_alignment(op->name, op->value.type(), op->param);
        const Expr predicate = mutate(op->predicate);
        const Expr value = mutate(op->value);
        return make_store(op, value, mutate_index(op->name, op->index), predicate,
                          alignment(op->name, op->alignment));
    }

    Expr visit(const Call *op) override {
        const std::string *buffer = atomic_buffer(op);
        if (!buffer) {
            return Mutator::visit(op);
        }
        std::vector<Expr> args = op->args;
        for (size_t i = 1; i < args.size(); i++) {
            args[i] = i == 1 ? mutate_index(*buffer, args[i]) : mutate(args[i]);
        }
        return with_operands(op, args, op->type.lanes());
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        locals_.push(name, Expr());
        enclosing_.push_back({name, value});
    }

    void leave_let(const std::string &name, Bindings & /*lets*/) override {
        locals_.pop(name);
        enclosing_.pop_back();
    }

    Stmt visit(const For *op) override {
        const bool on_host = is_gpu(op->for_type);
        const Expr min = on_host ? op->min : mutate(op->min);
        const Expr extent = on_host ? host_extent(extent_of(op), op->name) : mutate(extent_of(op));

        // A grid that is too large for the device is dispatched in parts.
        Bindings block_id;
        Expr replacement;
        for (int d = 0; d < 3; d++) {
            if (op->for_type == ForType::GPUBlock && ends_with(op->name, gpu_block_name(d))) {
                const Expr first =
                    prologue_.bind(read_word(Int(32), table::first_block_word + d), "first_block");
                replacement = block_id.bind(Variable::make(Int(32), op->name) + first, op->name);
            }
        }

        const ScopedBinding<Expr> local(locals_, op->name, replacement);
        enclosing_.push_back({op->name, Expr()});
        const Stmt body = mutate_body(op);
        enclosing_.pop_back();
        return with_bounds(op, min, extent, block_id.wrap(body));
    }

    Stmt visit(const Allocate *op) override {
        std::vector<Expr> extents = op->extents;
        if (op->memory_type == MemoryType::GPUShared) {
            for (Expr &extent : extents) {
                extent = host_extent(extent, op->name);
            }
        }
        return make_array(op->name, op->type, op->memory_type, extents, mutate(op->body));
    }

    Expr host_extent(Expr extent, const std::string &owner) {
        for (const Bindings::Binding &outer : reverse_view(enclosing_)) {
            if (!expr_uses_var(extent, outer.name)) {
                continue;
            }
            if (!outer.value.defined()) {
                user_error("the extent of \"{}\" depends on \"{}\", but the blocks of a kernel all "
                           "have one shape. Split with TailStrategy::GuardWithIf.",
                           owner, outer.name);
            }
            extent = Let::make(outer.name, outer.value, extent);
        }
        extent = simplify(extent);
        if (is_const(extent)) {
            return extent;
        }
        const std::string name = owner + ".extent." + unique_name('l');
        arguments_.extents.append({name, extent});
        return Variable::make(extent.type(), name);
    }

    KernelArguments &arguments_;
    Bindings prologue_;
    std::map<std::string, BufferState> buffers_;
    std::map<std::pair<std::string, Type>, Expr> imports_;
    Scope<Expr> locals_;                        // each with its replacement, if it has one
    std::vector<Bindings::Binding> enclosing_;  // lets, and loops, which have no value
};

class ClosedVerifier : public ScopedMutator<bool> {
    using ScopedMutator::visit;

    Expr visit(const Variable *op) override {
        if (!scope().contains(op->name)) {
            internal_error("the kernel does not define {}", op->name);
        }
        return op;
    }

    bool bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        return true;
    }
};

}  // namespace

uint32_t KernelArguments::first_own_word() const {
    return table::first_offset_word + static_cast<uint32_t>(buffers.size());
}

Stmt bind_arguments(const Stmt &kernel, KernelArguments &arguments) {
    return ArgumentBinder(kernel, arguments).bind(kernel);
}

void verify_closed(const Stmt &kernel) {
    ClosedVerifier().apply(kernel);
}

}  // namespace lanewise
