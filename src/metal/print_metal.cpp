#include "metal/print_metal.h"

#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_printer.h"
#include "ir/nodes.h"
#include "metal/literals.h"
#include "metal/operations.h"
#include "metal/signature.h"
#include "metal/source_writer.h"

namespace lanewise {
namespace metal {
namespace {

template <typename Node>
[[noreturn]] void unknown(const Node &node) {
    internal_error("the Metal printer can't print this:\n{}", node);
}

// Only Macs get SIMD functions. Longs came with 2.2, but not into buffers.
constexpr char simd_version[] = "2.1";
constexpr char long_version[] = "2.3";

const std::map<Intrinsic, std::string> atomic_operations = {
    {Intrinsic::AtomicAdd, "add"}, {Intrinsic::AtomicMin, "min"}, {Intrinsic::AtomicMax, "max"},
    {Intrinsic::AtomicAnd, "and"}, {Intrinsic::AtomicOr, "or"},   {Intrinsic::AtomicXor, "xor"},
};

const std::map<Intrinsic, std::string> subgroup_inputs = {
    {Intrinsic::SubgroupSize, "thread_execution_width"},
    {Intrinsic::ThreadInSubgroup, "thread_index_in_simdgroup"},
    {Intrinsic::SubgroupInBlock, "simdgroup_index_in_threadgroup"},
};

/// Metal's only compare-and-swap. It may fail for no reason, and leaves what it found in
/// `expected`.
std::string weak_swap(const std::string &pointer, const std::string &expected,
                      const std::string &desired) {
    return fmt::format("atomic_compare_exchange_weak_explicit({}, &{}, {}, memory_order_relaxed, "
                       "memory_order_relaxed)",
                       pointer, expected, desired);
}

/// Prints statements, and the expressions that involve names, memory or control flow.
class Printer final : public KernelPrinter<std::string> {
public:
    Printer(const Stmt &kernel, const MetalInterface &interface)
        : kernel_(kernel), signature_(kernel, interface) {}

    MetalFunction run() {
        print(kernel_);
        signature_.finish(out_.text(), function_);
        return std::move(function_);
    }

private:
    void need_version(const std::string &version) {
        function_.version = std::max(function_.version, version);
    }

    void refuse_statement(const Stmt &s) const override { unknown(s); }

    void print_store(const Store *op) override {
        const std::string value = print(op->value);
        out_.line(fmt::format("{} = {};", element(op->name, op->value.type(), op->index), value));
    }

    void print_branch(const IfThenElse *op) override {
        out_.block("if (" + print(op->condition) + ")", [&] { print(op->then_case); });
        if (op->else_case.defined()) {
            out_.block("else", [&] { print(op->else_case); });
        }
    }

    void print_allocation(const Allocate *op) override {
        std::string name;
        if (op->memory_type == MemoryType::GPUShared) {
            signature_.declare_shared(op);
        } else {
            name = out_.fresh_name();
            out_.line(fmt::format("{} {}[{}];", type_name(op->type), name,
                                  std::max(op->constant_allocation_size(), 1)));
        }
        const ScopedBinding<std::string> array(!name.empty(), private_arrays_, op->name, name);
        print(op->body);
    }

    void print_loop(const For *op) override {
        if (op->for_type == ForType::Serial) {
            print_serial_loop(op);
            return;
        }
        for (int d = 0; d < 3; d++) {
            const bool is_block = ends_with(op->name, gpu_block_name(d));
            if (is_block || ends_with(op->name, gpu_thread_name(d))) {
                const std::string ids =
                    signature_.input(UInt(32, 3), is_block ? "threadgroup_position_in_grid"
                                                           : "thread_position_in_threadgroup");
                const ScopedBinding<std::string> variable(
                    values(), op->name,
                    out_.value(Int(32), fmt::format("int({}.{})", ids, "xyz"[d])));
                print(op->body);
                return;
            }
        }
        unknown(Stmt(op));
    }

    void print_serial_loop(const For *op) {
        const std::string begin = print(op->min);
        const std::string end =
            print(is_const_zero(op->min) ? extent_of(op) : Add::make(op->min, extent_of(op)));
        const std::string counter = out_.fresh_name();
        const ScopedBinding<std::string> variable(values(), op->name, counter);
        out_.block(fmt::format("for (int {0} = {1}; {0} < {2}; {0}++)", counter, begin, end),
                   [&] { print(op->body); });
    }

    void print_barrier(const Barrier &barrier) override {
        const bool device = (barrier.fences & Barrier::Device) != 0;
        const bool shared = (barrier.fences & Barrier::Shared) != 0;
        out_.line(fmt::format("threadgroup_barrier({});", device && shared ? "BOTH_FENCES"
                                                          : device         ? "mem_flags::mem_device"
                                                          : shared ? "mem_flags::mem_threadgroup"
                                                                   : "mem_flags::mem_none"));
    }

    void print_effect(const Expr &e) override {
        if (as_intrinsic(e, Intrinsic::Return)) {
            out_.line("return;");
        } else if (!is_const(e)) {
            print(e);
        }
    }

    void print_compare_and_swap_loop(const CompareAndSwapLoop &swap) override {
        const Load *load = swap.load();
        const std::string pointer = atomic_pointer(load->name, load->type, load->index);
        const std::string found = out_.effect(
            load->type, fmt::format("atomic_load_explicit({}, memory_order_relaxed)", pointer));
        out_.block("while (true)", [&] {
            const ScopedBinding<std::string> old(values(), swap.old_name, found);
            const std::string desired = print(swap.lets.wrap(swap.desired));
            out_.block("if (" + weak_swap(pointer, found, desired) + ")",
                       [&] { out_.line("break;"); });
        });
    }

    std::string print_single(const Expr &e) override {
        if (e.type().bits() == 64) {
            need_version(long_version);
        }
        if (e.as<IntImm>() || e.as<UIntImm>() || e.as<FloatImm>()) {
            return literal(e);
        }
        if (const auto *variable = e.as<Variable>()) {
            const std::string *name = values().find(variable->name);
            if (!name) {
                internal_error("the kernel does not define {}", variable->name);
            }
            return *name;
        }
        if (const auto *load = e.as<Load>()) {
            return out_.effect(e.type(), element(load->name, e.type(), load->index));
        }
        const auto *call = e.as<Call>();
        if (const std::optional<std::string> text = call ? print_special(call) : std::nullopt) {
            return *text;
        }
        std::vector<std::string> operands;
        for (const Expr &operand : operands_of(e)) {
            operands.push_back(print(operand));
        }
        const std::string text = print_operation(e, operands);
        // What a SIMD function gives depends on the threads that reach it.
        if (starts_with(text, "simd_")) {
            need_version(simd_version);
            return out_.effect(e.type(), text);
        }
        return out_.value(e.type(), text);
    }

    /// The calls whose arguments are not all evaluated first, and the kernel's inputs.
    std::optional<std::string> print_special(const Call *op) {
        if (op->is_intrinsic(Call::if_then_else)) {
            return print_lazy_choice(op);
        }
        if (atomic_buffer(op)) {
            return print_atomic(op);
        }
        const std::optional<Intrinsic> intrinsic = intrinsic_of(op);
        if (intrinsic == Intrinsic::Argument) {
            const std::string word = Signature::word(as_const_int(op->args[0]).value_or(0));
            return out_.value(op->type, op->type.is_int() ? word : as_type(op->type, word));
        }
        if (intrinsic && subgroup_inputs.count(*intrinsic) != 0) {
            need_version(simd_version);
            return signature_.input(UInt(32), subgroup_inputs.at(*intrinsic));
        }
        return std::nullopt;
    }

    std::string print_lazy_choice(const Call *op) {
        const std::string condition = print(op->args[0]);
        std::string result = out_.fresh_name();
        const auto assign = [&](const Expr &e) {
            out_.line(fmt::format("{} = {};", result, print(e)));
        };
        out_.line(fmt::format("{} {};", type_name(op->type), result));
        out_.block("if (" + condition + ")", [&] { assign(op->args[1]); });
        out_.block("else",
                   [&] { assign(op->args.size() > 2 ? op->args[2] : make_zero(op->type)); });
        return result;
    }

    std::string print_atomic(const Call *op) {
        if (op->type.is_float() && intrinsic_of(op) == Intrinsic::AtomicAdd) {
            const std::string word = atomic_pointer(*atomic_buffer(op), UInt(32), op->args[1]);
            return out_.effect(op->type,
                               fmt::format("add_float({}, {})", word, print(op->args[2])));
        }
        const std::string pointer = atomic_pointer(*atomic_buffer(op), op->type, op->args[1]);
        const std::string operand = print(op->args[2]);
        const Intrinsic intrinsic = intrinsic_of(op).value_or(Intrinsic::CompareAndSwap);
        if (intrinsic != Intrinsic::CompareAndSwap) {
            return out_.effect(op->type,
                               fmt::format("atomic_fetch_{}_explicit({}, {}, memory_order_relaxed)",
                                           atomic_operations.at(intrinsic), pointer, operand));
        }
        const std::string desired = print(op->args[3]);
        std::string found = out_.effect(op->type, operand);
        out_.block(fmt::format("while (!{} && {} == {})", weak_swap(pointer, found, desired), found,
                               operand),
                   [] {});
        return found;
    }

    std::string atomic_pointer(const std::string &name, Type type, const Expr &index) {
        if (type != Int(32) && type != UInt(32)) {
            internal_error("Metal has no atomic {}, as in {}", type, name);
        }
        return fmt::format("{} + {}", signature_.view(name, type, true), print(index));
    }

    std::string element(const std::string &name, Type type, const Expr &index) {
        const std::optional<VectorIndex> vector = VectorIndex::match(index);
        const std::string cell = print(vector ? vector->cell : index);
        const std::string *array = private_arrays_.find(name);
        return fmt::format("{}[{}]", array ? *array : signature_.view(name, type, false), cell);
    }

    Stmt kernel_;
    SourceWriter out_;
    Signature signature_;
    MetalFunction function_;
    Scope<std::string> private_arrays_;
};

}  // namespace
}  // namespace metal

// Halide's runtime asks for no version of the language. The default depends on the application and
// the system, so only the preprocessor knows it.
constexpr char both_fences[] = R"(
#if __METAL_VERSION__ >= 120
#define BOTH_FENCES (mem_flags::mem_device | mem_flags::mem_threadgroup)
#else
#define BOTH_FENCES mem_flags::mem_device_and_threadgroup
#endif
)";

// Before 4.1, Metal has no atomic floats in threadgroup memory.
constexpr char float_sums[] = R"(
template <typename Word>
static inline float add_float_by_swapping(Word word, float term) {
  uint found = atomic_load_explicit(word, memory_order_relaxed);
  while (!atomic_compare_exchange_weak_explicit(word, &found, as_type<uint>(as_type<float>(found) + term), memory_order_relaxed, memory_order_relaxed)) {
  }
  return as_type<float>(found);
}

static inline float add_float(threadgroup atomic_uint *word, float term) {
  return add_float_by_swapping(word, term);
}

static inline float add_float(device atomic_uint *word, float term) {
#if __METAL_VERSION__ >= 300
  return atomic_fetch_add_explicit((device atomic_float *)word, term, memory_order_relaxed);
#else
  return add_float_by_swapping(word, term);
#endif
}
)";

std::string metal_library(const std::string &definitions) {
    const bool adds_floats = definitions.find(" add_float(") != std::string::npos;
    const bool fences_both = definitions.find("(BOTH_FENCES)") != std::string::npos;
    return fmt::format("#include <metal_stdlib>\nusing namespace metal;\n{}{}{}",
                       fences_both ? both_fences : "", adds_floats ? float_sums : "", definitions);
}

std::string MetalFunction::definition(const std::string &name) const {
    // Without this, a kernel that needs many registers may get too few threads, and then not run.
    const std::string limit =
        threads == 0
            ? ""
            : fmt::format(
                  "#if __METAL_VERSION__ >= 210\n[[max_total_threads_per_threadgroup({})]]\n"
                  "#endif\n",
                  threads);
    const std::string guard =
        version.empty() ? ""
                        : fmt::format("#if __METAL_VERSION__ < {0}{1}0\n#error \"{2} needs Metal "
                                      "{0}.{1}. Link the application with a newer SDK.\"\n#endif\n",
                                      version.front(), version.back(), name);
    return fmt::format("{}{}kernel void {}{}", guard, limit, name, text);
}

MetalFunction print_metal(const Stmt &kernel, const MetalInterface &interface) {
    MetalFunction function = metal::Printer(kernel, interface).run();
    function.threads = BlockShape(kernel).size().value_or(0);
    return function;
}

}  // namespace lanewise
