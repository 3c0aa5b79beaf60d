#include "printers/api_pipeline.h"

#include "lanewise/lanewise.h"
#include "printers/drivers.h"
#include "runtime/runtime.h"

#include <cstring>

namespace lanewise::test {
namespace {

const runtime::HalideFunctions &halide_runtime() {
    static const JITModule shared =
        JITSharedRuntime::get(nullptr, get_host_target().with_feature(Target::JIT)).front();
#define COMPILED(function)                                                                         \
    reinterpret_cast<decltype(&::function)>(shared.find_symbol_by_name(#function).address)
    static const runtime::HalideFunctions functions = LANEWISE_HALIDE_FUNCTIONS(COMPILED);
#undef COMPILED
    return functions;
}

std::string *device_memory(const halide_buffer_t *buffer) {
    return reinterpret_cast<std::string *>(buffer->device);  // NOLINT(performance-no-int-to-ptr)
}

const halide_device_interface_t *stand_in_interface();

int allocate(void * /*context*/, halide_buffer_t *buffer) {
    if (buffer->device == 0) {
        const size_t whole_words = (buffer->size_in_bytes() + 3) / 4 * 4;
        buffer->device = reinterpret_cast<uint64_t>(new std::string(whole_words, '\xcd'));
        buffer->device_interface = stand_in_interface();
    }
    return 0;
}

int deallocate(void * /*context*/, halide_buffer_t *buffer) {
    delete device_memory(buffer);
    buffer->device = 0;
    buffer->device_interface = nullptr;
    return 0;
}

/// Halide's halide_device_interface_impl_t, as far as dense buffers on one device need it.
struct StandInDevice {
    using OnBuffer = int (*)(void *, halide_buffer_t *);

    void (*use_module)() = [] {};
    void (*release_module)() = [] {};
    OnBuffer malloc = allocate;
    OnBuffer free = deallocate;
    OnBuffer sync = [](void *, halide_buffer_t *) { return 0; };
    int (*release)(void *) = nullptr;
    OnBuffer to_host = [](void *, halide_buffer_t *buffer) {
        std::memcpy(buffer->host, device_memory(buffer)->data(), buffer->size_in_bytes());
        return 0;
    };
    OnBuffer to_device = [](void *, halide_buffer_t *buffer) {
        std::memcpy(device_memory(buffer)->data(), buffer->host, buffer->size_in_bytes());
        return 0;
    };
    OnBuffer malloc_both = [](void *context, halide_buffer_t *buffer) {
        buffer->host = new uint8_t[buffer->size_in_bytes()];
        return allocate(context, buffer);
    };
    OnBuffer free_both = [](void *context, halide_buffer_t *buffer) {
        delete[] std::exchange(buffer->host, nullptr);
        return deallocate(context, buffer);
    };
};

const halide_device_interface_t *stand_in_interface() {
    static const StandInDevice device;
    static halide_device_interface_t table = halide_runtime().generic;
    table.impl = reinterpret_cast<const halide_device_interface_impl_t *>(&device);
    return &table;
}

int initialize_kernels(void * /*context*/, const char **state, const char *source, int /*size*/) {
    *state = source;
    return 0;
}

void finalize_kernels(void * /*context*/, void * /*state*/) {}

template <void (*driver)(const Launch &)>
int run_kernel(void *context, const char *source, const char *entry, uint32_t blocks_x,
               uint32_t blocks_y, uint32_t blocks_z, uint32_t threads_x, uint32_t threads_y,
               uint32_t threads_z, uint32_t shared_bytes, const halide_type_t *types,
               void *const *arguments, const int8_t *is_buffer) try {
    Launch launch{source,
                  entry,
                  {blocks_x, blocks_y, blocks_z},
                  {threads_x, threads_y, threads_z},
                  shared_bytes,
                  {},
                  {}};
    for (size_t i = 0; arguments[i]; i++) {
        if (is_buffer[i]) {
            launch.buffers.push_back(device_memory(static_cast<halide_buffer_t *>(arguments[i])));
        } else if (types[i].bits == 32) {
            launch.scalars.push_back(*static_cast<const uint32_t *>(arguments[i]));
        } else {
            throw std::runtime_error("a scalar argument is not a word");
        }
    }
    driver(launch);
    return 0;
} catch (const std::runtime_error &error) {
    halide_runtime().error(context, error.what());
    return halide_error_code_device_run_failed;
}

JITModule stand_in_runtimes() {
    JITModule symbols;
    const auto add = [&](const std::string &api, auto *run) {
        const auto add_function = [&](const char *name, auto *function) {
            symbols.add_symbol_for_export("halide_" + api + name,
                                          JITModule::Symbol(reinterpret_cast<void *>(function)));
        };
        add_function("_device_interface", stand_in_interface);
        add_function("_initialize_kernels", initialize_kernels);
        add_function("_finalize_kernels", finalize_kernels);
        add_function("_run", run);
    };
    add("metal", run_kernel<run_metal>);
    add("webgpu", run_kernel<run_wgsl>);
    add("d3d12compute", run_kernel<compile_hlsl>);
    return symbols;
}

const void *address_of(const InferredArgument &argument) {
    struct Scalar : Parameter {
        using Parameter::read_only_scalar_address;
    };
    if (argument.buffer.defined()) {
        return argument.buffer.raw_buffer();
    }
    return argument.param.is_buffer() ? argument.param.buffer().raw_buffer()
                                      : (argument.param.*&Scalar::read_only_scalar_address)();
}

}  // namespace

Target target_with(DeviceAPI api) {
    Target target = get_host_target();
    if (api != DeviceAPI::Host) {
        target.set_feature(target_feature_for_device_api(api));
    }
    if (api == DeviceAPI::OpenCL) {
        target.set_features({Target::CLDoubles, Target::CLAtomics64});
    }
    return target;
}

ApiPipeline::ApiPipeline(const Func &output, DeviceAPI api, const Options &options)
    : arguments_(infer_arguments(Stmt(), {output.function()})) {
    const Target target = target_with(api).with_feature(Target::UserContext);
    Pipeline pipeline(output);
    if (api != DeviceAPI::Host) {
        enable(pipeline, target, options);
    }
    std::vector<Argument> signature;
    for (const InferredArgument &argument : arguments_) {
        signature.push_back(argument.arg);
    }
    const Module lowered = pipeline.compile_to_module(signature, "pipeline", target);

    const Target runs_on = target_with(api == DeviceAPI::OpenCL ? api : DeviceAPI::Host);
    Module module("pipeline", runs_on.with_feature(Target::JIT).with_feature(Target::UserContext));
    module.set_any_strict_float(lowered.any_strict_float());
    for (const Buffer<> &buffer : lowered.buffers()) {
        module.append(buffer);
        if (ends_with(buffer.name(), "gpu_source_kernels")) {
            source_ = static_cast<const char *>(buffer.data());
        }
    }
    for (const LoweredFunc &function : lowered.functions()) {
        module.append(function);
    }
    code_ = JITModule(module, module.get_function_by_name("pipeline"), {stand_in_runtimes()});
}

CallResult ApiPipeline::run(Realization &results) const {
    struct Context : JITUserContext {
        std::string message;
    } context;
    JITHandlers handlers;
    handlers.custom_error = [](JITUserContext *self, const char *message) {
        static_cast<Context *>(self)->message += message;
    };
    JITSharedRuntime::populate_jit_handlers(&context, handlers);

    const JITUserContext *context_address = &context;
    std::vector<const void *> values{&context_address};
    for (const InferredArgument &argument : arguments_) {
        values.push_back(address_of(argument));
    }
    for (size_t i = 0; i < results.size(); i++) {
        values.push_back(results[i].raw_buffer());
    }
    const int code = code_.argv_function()(values.data());
    for (size_t i = 0; i < results.size(); i++) {
        results[i].copy_to_host();
    }
    return {code, context.message};
}

}  // namespace lanewise::test
