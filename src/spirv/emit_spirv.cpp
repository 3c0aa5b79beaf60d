#include "spirv/emit_spirv.h"

#include "device/profile.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/kernel_printer.h"
#include "ir/nodes.h"
#include "spirv/known_cells.h"
#include "spirv/matrices.h"
#include "spirv/operations.h"
#include "spirv/resources.h"

namespace lanewise {
namespace spirv {
namespace {

using spv::Op;

template <typename Node>
[[noreturn]] void unknown(const Node &node) {
    internal_error("the SPIR-V emitter can't print this:\n{}", node);
}

std::optional<Op> atomic_instruction(Intrinsic op, Type type) {
    switch (op) {
    case Intrinsic::AtomicAdd:
        return type.is_float() ? Op::OpAtomicFAddEXT : Op::OpAtomicIAdd;
    case Intrinsic::AtomicMin:
        return type.is_int() ? Op::OpAtomicSMin : Op::OpAtomicUMin;
    case Intrinsic::AtomicMax:
        return type.is_int() ? Op::OpAtomicSMax : Op::OpAtomicUMax;
    case Intrinsic::AtomicAnd:
        return Op::OpAtomicAnd;
    case Intrinsic::AtomicOr:
        return Op::OpAtomicOr;
    case Intrinsic::AtomicXor:
        return Op::OpAtomicXor;
    default:
        return std::nullopt;
    }
}

/// Prints statements, and the expressions that involve names, memory or control flow.
class Emitter final : public KernelPrinter<Id> {
public:
    Emitter(FunctionBuilder &function, Resources &resources)
        : function_(function), module_(function.module()), resources_(resources), cells_(function),
          matrices_(function, resources) {}

private:
    /// The operands that every atomic instruction starts with.
    struct AtomicAccess {
        Id pointer;
        Id scope;
        Id relaxed;
    };

    bool is_reachable() const override { return function_.reachable(); }

    void refuse_statement(const Stmt &s) const override { unknown(s); }

    void print_store(const Store *op) override {
        const Id value = print(op->value);
        cells_.store(address(op->name, op->value.type(), op->index), value);
    }

    void print_marker(const ProducerConsumer *op) override {
        std::string &func = module_.capabilities().func;
        const ScopedValue<std::string> blame(func, op->is_producer ? op->name : func);
        print(op->body);
    }

    void print_allocation(const Allocate *op) override {
        if (const std::optional<MatrixArray> matrices = MatrixArray::match(op)) {
            matrices_.declare(*matrices);
            print(op->body);
            return;
        }
        resources_.push_array(op);
        print(op->body);
        resources_.pop_array(op);
    }

    void print_branch(const IfThenElse *op) override {
        std::function<void()> otherwise;
        if (op->else_case.defined()) {
            otherwise = [&] { print(op->else_case); };
        }
        function_.branch(
            print(op->condition), [&] { print(op->then_case); }, otherwise);
    }

    void print_loop(const For *op) override {
        if (op->for_type == ForType::Serial) {
            print_serial_loop(op);
            return;
        }
        for (int d = 0; d < 3; d++) {
            const bool is_block = ends_with(op->name, gpu_block_name(d));
            if (is_block || ends_with(op->name, gpu_thread_name(d))) {
                const Id input = module_.input_variable(is_block ? spv::BuiltIn::WorkgroupId
                                                                 : spv::BuiltIn::LocalInvocationId,
                                                        UInt(32, 3));
                const Id ids = function_.value(Op::OpLoad, UInt(32, 3), {input});
                const Id bits = function_.value(Op::OpCompositeExtract, UInt(32), {ids, word(d)});
                const Id id = function_.bitcast(Int(32), bits);
                const ScopedBinding<Id> variable(values(), op->name, id);
                print(op->body);
                return;
            }
        }
        unknown(Stmt(op));
    }

    void print_serial_loop(const For *op) {
        const Id begin = print(op->min);
        const Id extent = print(extent_of(op));
        const Id end =
            is_const_zero(op->min) ? extent : function_.value(Op::OpIAdd, Int(32), {begin, extent});
        // A loop over lanes is there to keep the code small.
        const auto control =
            starts_with(op->name, lane_loop_name)       ? spv::LoopControlMask::DontUnroll
            : starts_with(op->name, unrolled_loop_name) ? spv::LoopControlMask::Unroll
                                                        : spv::LoopControlMask::MaskNone;
        function_.loop(Int(32), begin, control, [&](Id counter) {
            function_.leave_loop_unless(function_.value(Op::OpSLessThan, Bool(), {counter, end}));
            const ScopedBinding<Id> variable(values(), op->name, counter);
            print(op->body);
            return function_.reachable() ? function_.value(Op::OpIAdd, Int(32),
                                                           {counter, module_.constant(Int(32), 1)})
                                         : counter;
        });
    }

    void print_effect(const Expr &e) override {
        if (as_intrinsic(e, Intrinsic::Return)) {
            function_.return_from_thread();
        } else if (e.as<Call>() && effect_of(e.as<Call>()) == Effect::MatrixAccess) {
            cells_.forget_all();
            matrices_.print(e.as<Call>(), [&](const Expr &argument) { return print(argument); });
        } else if (!is_const(e)) {
            print(e);
        }
    }

    void print_barrier(const Barrier &barrier) override {
        using Semantics = spv::MemorySemanticsMask;
        uint32_t semantics = 0;
        if ((barrier.fences & Barrier::Device) != 0) {
            semantics |= word(Semantics::AcquireRelease) | word(Semantics::UniformMemory);
        }
        if ((barrier.fences & Barrier::Shared) != 0) {
            semantics |= word(Semantics::AcquireRelease) | word(Semantics::WorkgroupMemory);
        }
        cells_.forget_all();
        const Id workgroup = module_.uint_constant(word(spv::Scope::Workgroup));
        function_.statement(Op::OpControlBarrier,
                            {workgroup, workgroup, module_.uint_constant(semantics)});
    }

    void print_compare_and_swap_loop(const CompareAndSwapLoop &swap) override {
        const Load *load = swap.load();
        const Type type = load->type;
        const AtomicAccess access = atomic_access(load->name, type, load->index);
        const Id initial = function_.effect(Op::OpAtomicLoad, type,
                                            {access.pointer, access.scope, access.relaxed});
        function_.loop(type, initial, spv::LoopControlMask::MaskNone, [&](Id expected) {
            const ScopedBinding<Id> old(values(), swap.old_name, expected);
            const Id found =
                compare_and_swap(access, type, expected, print(swap.lets.wrap(swap.desired)));
            function_.leave_loop_unless(
                function_.value(Op::OpINotEqual, Bool(), {found, expected}));
            return found;
        });
    }

    Id print_single(const Expr &e) override {
        if (const auto *variable = e.as<Variable>()) {
            const Id *id = values().find(variable->name);
            if (!id) {
                internal_error("the kernel does not define {}", variable->name);
            }
            return *id;
        }
        if (const auto *load = e.as<Load>()) {
            return cells_.load(address(load->name, e.type(), load->index), e.type());
        }
        if (const auto *call = e.as<Call>()) {
            if (call->is_intrinsic(Call::if_then_else)) {
                return print_lazy_choice(call);
            }
            if (intrinsic_of(call) == Intrinsic::Argument) {
                return print_argument(call);
            }
            if (atomic_buffer(call)) {
                return print_atomic(call);
            }
        }
        Words operands;
        for (const Expr &operand : operands_of(e)) {
            operands.push_back(print(operand));
        }
        return print_operation(function_, e, operands);
    }

    Id print_lazy_choice(const Call *op) {
        module_.capabilities().require_arithmetic(op->type);
        const Expr otherwise = op->args.size() > 2 ? op->args[2] : make_zero(op->type);
        return function_.choose(
            op->type, print(op->args[0]), [&] { return print(op->args[1]); },
            [&] { return print(otherwise); });
    }

    Id print_argument(const Call *op) {
        const std::optional<int64_t> index = as_const_int(op->args[0]);
        if (!index) {
            unknown(Expr(op));
        }
        const Id bits = resources_.load_argument(word(*index));
        return op->type.is_int() ? bits : function_.bitcast(op->type, bits);
    }

    Id print_atomic(const Call *op) {
        const AtomicAccess access = atomic_access(*atomic_buffer(op), op->type, op->args[1]);
        const Id operand = print(op->args[2]);
        const std::optional<Intrinsic> intrinsic = intrinsic_of(op);
        if (intrinsic == Intrinsic::CompareAndSwap) {
            return compare_and_swap(access, op->type, operand, print(op->args[3]));
        }
        const std::optional<Op> instruction =
            intrinsic ? atomic_instruction(*intrinsic, op->type) : std::nullopt;
        if (!instruction) {
            unknown(Expr(op));
        }
        cells_.forget_all();
        return function_.effect(*instruction, op->type,
                                {access.pointer, access.scope, access.relaxed, operand});
    }

    Id compare_and_swap(const AtomicAccess &access, Type type, Id expected, Id desired) {
        cells_.forget_all();
        return function_.effect(
            Op::OpAtomicCompareExchange, type,
            {access.pointer, access.scope, access.relaxed, access.relaxed, desired, expected});
    }

    AtomicAccess atomic_access(const std::string &name, Type type, const Expr &index) {
        const Resources::Pointer pointer = address(name, type, index);
        module_.capabilities().require_atomics(type, pointer.storage);
        const spv::Scope scope = pointer.storage == spv::StorageClass::Workgroup
                                     ? spv::Scope::Workgroup
                                     : spv::Scope::Device;
        return {pointer.id, module_.uint_constant(word(scope)),
                module_.uint_constant(word(spv::MemorySemanticsMask::MaskNone))};
    }

    Resources::Pointer address(const std::string &name, Type type, const Expr &index) {
        return resources_.element(name, type,
                                  print(type.is_scalar() ? index : vector_index(index)));
    }

    /// Where an aligned dense access lies in an array of vectors.
    static Expr vector_index(const Expr &index) {
        const std::optional<VectorIndex> vector = VectorIndex::match(index);
        if (!vector) {
            unknown(index);
        }
        return vector->cell;
    }

    FunctionBuilder &function_;
    ModuleBuilder &module_;
    Resources &resources_;
    KnownCells cells_;
    Matrices matrices_;
};

}  // namespace
}  // namespace spirv

Shader emit_spirv(const Stmt &kernel, const ShaderInterface &interface,
                  const DeviceProfile &device) {
    const auto *outermost = kernel.as<For>();
    if (!outermost) {
        spirv::unknown(kernel);
    }
    spirv::ModuleBuilder module(device);
    module.capabilities().func = func_of_loop(outermost->name);
    spirv::FunctionBuilder function(module);
    spirv::Resources resources(function, kernel, interface);
    spirv::Emitter(function, resources).print(kernel);
    resources.finish();

    Shader shader;
    shader.spirv = module.finish(function.finish());
    shader.specializations = resources.specializations();
    shader.array_lengths = resources.array_lengths();
    shader.features = module.capabilities().features();
    shader.float_controls = device.float_controls();
    shader.shared_bytes = make_zero(Int(64));
    for (const Allocate *array : find_kernel_memory(kernel).shared) {
        const int element_bytes = array->type.bytes() * array->type.lanes();
        shader.shared_bytes += cast<int64_t>(max(array->extents[0], 1)) * element_bytes;
    }
    return shader;
}

}  // namespace lanewise
