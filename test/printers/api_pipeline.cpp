#include "printers/api_pipeline.h"

#include "lanewise/lanewise.h"
#include "printers/drivers.h"

#include <mutex>

namespace lanewise::test {
namespace {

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
            launch.buffers.push_back(handle_of(static_cast<halide_buffer_t *>(arguments[i])));
        } else if (types[i].bits == 32) {
            launch.scalars.push_back(*static_cast<const uint32_t *>(arguments[i]));
        } else {
            throw std::runtime_error("a scalar argument is not a word");
        }
    }
    // A pipeline may launch from several threads, and a stand-in runs one kernel at a time.
    static std::mutex queue;
    const std::lock_guard<std::mutex> lock(queue);
    last_entry() = entry;
    driver(launch);
    return 0;
} catch (const std::runtime_error &error) {
    halide_runtime().error(context, error.what());
    return halide_error_code_device_run_failed;
}

std::string *memory_of(void * /*context*/, const halide_buffer_t *buffer) {
    return handle_of(buffer).memory;
}

uint64_t offset_of(void * /*context*/, const halide_buffer_t *buffer) {
    return handle_of(buffer).offset;
}

Pipeline enabled_for(DeviceAPI api, const Func &output, const Options &options) {
    Pipeline pipeline(output);
    if (api != DeviceAPI::Host) {
        enable(pipeline, target_with(api), options);
    }
    return pipeline;
}

std::vector<Function> functions_of(const Pipeline &pipeline) {
    std::vector<Function> functions;
    for (const Func &output : pipeline.outputs()) {
        functions.push_back(output.function());
    }
    return functions;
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
    symbols.add_symbol_for_export("halide_metal_get_buffer",
                                  JITModule::Symbol(reinterpret_cast<void *>(memory_of)));
    symbols.add_symbol_for_export("halide_metal_get_crop_offset",
                                  JITModule::Symbol(reinterpret_cast<void *>(offset_of)));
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

std::string &last_entry() {
    static std::string name;
    return name;
}

ApiPipeline::ApiPipeline(const Func &output, DeviceAPI api, const Options &options)
    : ApiPipeline(enabled_for(api, output, options), target_with(api)) {}

ApiPipeline::ApiPipeline(Pipeline pipeline, const Target &device)
    : arguments_(infer_arguments(Stmt(), functions_of(pipeline))) {
    const Target target = device.with_feature(Target::UserContext);
    std::vector<Argument> signature;
    for (const InferredArgument &argument : arguments_) {
        signature.push_back(argument.arg);
    }
    const Module lowered = pipeline.compile_to_module(signature, "pipeline", target);

    const Target runs_on =
        target_with(target.has_feature(Target::OpenCL) ? DeviceAPI::OpenCL : DeviceAPI::Host);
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

CallResult ApiPipeline::run(Realization &results, bool copies_to_host) const {
    struct Context : JITUserContext {
        std::string message, printed;
    } context;
    JITHandlers handlers;
    handlers.custom_error = [](JITUserContext *self, const char *message) {
        static_cast<Context *>(self)->message += message;
    };
    handlers.custom_print = [](JITUserContext *self, const char *line) {
        static_cast<Context *>(self)->printed += line;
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
    for (size_t i = 0; i < results.size() && copies_to_host; i++) {
        results[i].copy_to_host();
    }
    return {code, context.message, context.printed};
}

}  // namespace lanewise::test
