#include "fuzz/interpreted_kernels.h"

#include "atomics/remove_mutexes.h"
#include "interpreter/arithmetic.h"
#include "interpreter/interpreter.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/statements.h"
#include "lower/lower_arithmetic.h"
#include "offload/host_facts.h"
#include "support/pipelines.h"
#include "widen/widen_threads.h"

namespace lanewise::test {
namespace {

constexpr char callback_name[] = "lanewise_test_interpret_kernel";

Expr bits_as_uint64(const Expr &scalar) {
    const Type type = scalar.type();
    return cast<uint64_t>(type.is_bool() ? scalar : reinterpret(UInt(type.bits()), scalar));
}

/// The last element keeps it from being empty.
Expr pointer_to(std::vector<Expr> values) {
    values.push_back(values.empty() ? Expr(0) : values.back());
    return Call::make(Handle(), Call::make_struct, values, Call::Intrinsic);
}

/// The interpreter lacks a few operations, such as lerp. Those alone go through Lanewise.
Stmt for_interpreter(const Stmt &kernel) {
    return lower_arithmetic_except(
        remove_mutexes(kernel), vulkan_profile(all_types_target()), [](const Expr &e) {
            const auto *call = e.as<Call>();
            return !call || call->type.is_handle() || lane_function(call) || intrinsic_of(call) ||
                   starts_with(call->name, "halide_error") ||
                   call->is_intrinsic({Call::if_then_else, Call::require, Call::unreachable,
                                       Call::gpu_thread_barrier});
        });
}

/// `buffer` with `bytes` for its host side, and `dirty` for its only flag.
halide_buffer_t with_host(halide_buffer_t buffer, std::vector<uint8_t> &bytes,
                          halide_buffer_flags dirty) {
    buffer.host = bytes.data();
    buffer.flags = dirty;
    return buffer;
}

}  // namespace

Stmt InterpretedKernels::replace_kernels(const Stmt &pipeline) {
    std::set<std::string> funcs;
    for_each_statement(pipeline, [&](const Stmt &s) {
        if (const auto *stage = s.as<ProducerConsumer>()) {
            funcs.insert(stage->name);
        }
    });
    DeviceProfile device = vulkan_profile(all_types_target());
    device.weighs_widening = false;
    return rewrite_kernels_with_facts(
        pipeline, runs_on_device, [&](const For *loop, HostFacts &host) {
            Stmt code = loop;
            runtime::SubgroupPlan subgroups{1, {}};
            if (device_) {
                PassContext context(vulkan_profile(all_types_target()));
                context.schedule = schedule_;
                context.host = &host;
                const SimulatedDevice::Kernel compiled = device_->compile(code, context);
                code = compiled.code;
                subgroups = compiled.plan;
                used_subgroups_ |= compiled.has_subgroups;
                used_matrices_ |= compiled.has_matrices;
            } else if (widen_ == Widen::Yes) {
                Bindings lets;
                Widening outcome;
                code = widen_threads(code, device, {host.lets(), host.likely_alignments(), funcs},
                                     lets, outcome);
                code = lets.wrap(code);
            }
            code = for_interpreter(code);
            Closure closure;
            closure.include(code);
            for (const DeviceBuffer &buffer : find_kernel_memory(code).buffers) {
                closure.buffers[buffer.name].write |= buffer.written;
            }
            closure.buffers.erase(status_buffer);
            std::vector<Expr> lanes, buffers;
            for (const auto &[name, type] : closure.vars) {
                for (int lane = 0; lane < type.lanes(); lane++) {
                    lanes.push_back(bits_as_uint64(lane_of(Variable::make(type, name), lane)));
                }
            }
            for (const auto &[name, use] : closure.buffers) {
                buffers.push_back(Variable::make(type_of<halide_buffer_t *>(), name + ".buffer"));
            }
            kernels_.push_back({code, subgroups, closure.vars, closure.buffers});
            const Expr self = reinterpret(Handle(), Expr(reinterpret_cast<uint64_t>(this)));
            const int index = static_cast<int>(kernels_.size()) - 1;
            return call_extern_and_assert(callback_name,
                                          {self, index, pointer_to(lanes), pointer_to(buffers)});
        });
}

std::map<std::string, JITExtern> InterpretedKernels::externs() {
    return {{callback_name, JITExtern(ExternCFunction(&call))}};
}

int InterpretedKernels::call(void *self, int kernel, void *lanes, void *buffers) {
    auto &kernels = *static_cast<InterpretedKernels *>(self);
    try {
        if (kernels.understood_ && kernels.fault_.empty() && !kernels.has_failed_check_) {
            kernels.run(kernels.kernels_[kernel], static_cast<const uint64_t *>(lanes),
                        static_cast<halide_buffer_t *const *>(buffers));
        }
    } catch (const Fault &fault) {
        kernels.understood_ = fault.kind() != Fault::Invalid;
        kernels.fault_ = fault.what();
    }
    return 0;
}

void InterpretedKernels::run(const Kernel &kernel, const uint64_t *lanes,
                             halide_buffer_t *const *buffers) {
    // Schedules that round up read garbage by design, and Lanewise has to repair barriers.
    InterpreterOptions options;
    options.check_initialization = false;
    options.allow_divergent_barriers = !device_;
    options.subgroup_size = static_cast<int>(kernel.subgroups.size);
    options.device_constants = kernel.subgroups.constants;
    Interpreter machine(options);
    machine.set_buffer(status_buffer, 1024);
    // Halide gives the common parts of two messages a let.
    machine.on_extern = [](const Call *call, const std::vector<Value> & /*args*/) {
        if (!call->type.is_handle()) {
            throw Fault(Fault::Invalid, "can't evaluate " + call->name);
        }
        return Value(call->type.element_of());
    };
    for (const auto &[name, type] : kernel.variables) {
        Value value(type);
        std::copy_n(std::exchange(lanes, lanes + type.lanes()), type.lanes(), value.bits.begin());
        machine.set(name, value);
    }
    halide_buffer_t *const *next = buffers;
    for (const auto &[name, use] : kernel.buffers) {
        const halide_buffer_t &buffer = **next++;
        machine.set_buffer(name, buffer.size_in_bytes());
        auto copy = with_host(buffer, machine.buffers[name], halide_buffer_flag_device_dirty);
        copy.device_interface->copy_to_host(nullptr, &copy);
    }
    machine.run(kernel.code);
    has_failed_check_ = machine.buffer<uint32_t>(status_buffer)[0] != 0;
    next = buffers;
    for (const auto &[name, use] : kernel.buffers) {
        auto copy = with_host(**next++, machine.buffers[name], halide_buffer_flag_host_dirty);
        if (use.write) {
            copy.device_interface->copy_to_device(nullptr, &copy, copy.device_interface);
        }
    }
}

}  // namespace lanewise::test
