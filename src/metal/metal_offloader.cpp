#include "metal/metal_offloader.h"

#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"
#include "table/kernel_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

namespace lanewise {
namespace {

// Metal has 31 indices, and the first holds the argument words.
constexpr size_t most_buffers = 30;
constexpr int most_threads = 1024;
constexpr int most_threadgroup_bytes = 32 << 10;
constexpr int block_bytes = table::range_alignment;

constexpr char state_pointer[] = "lanewise.metal_state";

Expr pointer_to(const std::vector<Expr> &values) {
    return Call::make(Handle(), Call::make_struct, values, Call::Intrinsic);
}

Expr library_state() {
    return make_load(state_pointer, type_of<void *>(), 0);
}

Expr address_of(const Buffer<> &buffer) {
    const Expr handle =
        Variable::make(type_of<halide_buffer_t *>(), buffer.name() + ".buffer", buffer);
    return Call::make(Handle(), Call::buffer_get_host, {handle}, Call::Extern);
}

Expr ask_runtime(const char *function, const Expr &buffer) {
    const Expr context =
        Call::make(type_of<void *>(), Call::get_user_context, {}, Call::PureIntrinsic);
    return Call::make(UInt(64), function, {context, buffer}, Call::Extern);
}

/// The words and the buffers that all variants of a launch are given.
///
/// A crop may start at any byte of its MTLBuffer, and a wide access needs an aligned pointer. So
/// the runtime is handed the same MTLBuffer from the 16-byte boundary below, and the kernel adds
/// the rest as it does on Vulkan: a crop of uint16 at byte 38 is bound at byte 32, with an offset
/// of 3.
struct LaunchArguments {
    explicit LaunchArguments(const MetalKernel &kernel) : words(table::first_offset_word, 0) {
        for (const KernelArguments::BufferArgument &buffer : kernel.arguments.buffers) {
            const Expr start =
                lets.bind(ask_runtime("halide_metal_get_crop_offset", buffer.handle), "start");
            const Expr past_boundary = start % block_bytes;
            words.push_back(
                lets.bind(cast<int32_t>(past_boundary) / buffer.element_bytes, "offset"));

            // The runtime reads nothing else of a buffer, and this is how it keeps an allocation.
            BufferBuilder aligned;
            aligned.type = UInt(8);
            aligned.device = reinterpret<uint64_t>(pointer_to(
                {ask_runtime("halide_metal_get_buffer", buffer.handle), start - past_boundary}));
            buffers.push_back(lets.bind(aligned.build(), "aligned"));
        }
        for (const Expr &word : kernel.arguments.words) {
            words.push_back(lets.bind(reinterpret<int32_t>(word), "word"));
        }
        if (kernel.interface.buffers.size() > buffers.size()) {
            buffers.push_back(Variable::make(type_of<halide_buffer_t *>(),
                                             std::string(status_buffer) + ".buffer"));
        }
    }

    Expr satisfy(const Assumptions &assumptions) const {
        Expr all = const_true();
        for (const auto &[word, modulus, remainder] : assumptions) {
            all = all && words[word] % static_cast<int>(modulus) == static_cast<int>(remainder);
        }
        return all;
    }

    Bindings lets;
    std::vector<Expr> words;
    std::vector<Expr> buffers;
};

/// Refuses the kernel if `needed` is known to be too much, and otherwise tests it at the launch.
Stmt limit(const std::string &func, Expr needed, int most, const std::string &unit,
           const std::string &remedy) {
    needed = simplify(needed);
    const std::string rest = fmt::format(" {}, and Metal has {}. {}.", unit, most, remedy);
    if (const std::optional<int64_t> known = as_const_int(needed)) {
        if (*known > most) {
            refuse(func, "has a kernel that needs {}{}", *known, rest);
        }
        return Evaluate::make(0);
    }
    const Expr text = Call::make(
        type_of<const char *>(), Call::stringify,
        {fmt::format("Lanewise: Func \"{}\" has a kernel that needs ", func), needed, rest},
        Call::PureIntrinsic);
    return AssertStmt::make(needed <= most,
                            Call::make(Int(32), "halide_error_requirement_failed",
                                       {Expr("within Metal's limits"), text}, Call::Extern));
}

Expr blocks_in(const Allocate *array) {
    const int element_bytes = array->type.bytes() * array->type.lanes();
    return (cast<int64_t>(max(array->extents[0], 1)) * element_bytes + (block_bytes - 1)) /
           block_bytes;
}

Stmt run(const std::string &func, const std::string &function_name, const MetalVariant &variant,
         const LaunchArguments &arguments) {
    std::vector<Expr> words = arguments.words;
    Expr launch_blocks = make_zero(Int(64)), all_blocks = launch_blocks;
    for (const Allocate *array : variant.function.sized_at_launch) {
        words.push_back(cast<int32_t>(launch_blocks));
        launch_blocks += blocks_in(array);
    }
    for (const Allocate *array : find_kernel_memory(variant.ir).shared) {
        all_blocks += blocks_in(array);
    }

    std::vector<Expr> call{library_state(), function_name};
    Expr has_work = const_true(), threads = make_one(Int(64));
    const KernelLoops loops = find_kernel_loops(variant.ir);
    for (const auto *nest : {&loops.blocks, &loops.threads}) {
        for (const For *loop : *nest) {
            call.push_back(loop ? extent_of(loop) : 1);
            has_work = has_work && call.back() > 0;
            threads *= nest == &loops.threads ? call.back() : 1;
        }
    }

    std::vector<Expr> types, values, is_buffer;
    const auto pass = [&](uint32_t type, const Expr &value, bool as_buffer) {
        types.emplace_back(type);
        values.push_back(reinterpret(Handle(), value));
        is_buffer.push_back(make_const(UInt(8), as_buffer));
    };
    const uint32_t word_type = halide_type_t(halide_type_int, 32).as_u32();
    for (const Expr &buffer : arguments.buffers) {
        pass(word_type, buffer, true);
    }
    for (const Expr &word : words) {
        pass(word_type, pointer_to({word}), false);
    }
    pass(0, make_zero(UInt(64)), false);
    call.insert(call.end(), {cast<int32_t>(launch_blocks * block_bytes), pointer_to(types),
                             pointer_to(values), pointer_to(is_buffer)});
    return IfThenElse::make(
        has_work,
        Block::make({limit(func, threads, most_threads, "threads a block",
                           "Give gpu_tile or gpu_threads smaller factors"),
                     limit(func, all_blocks * block_bytes, most_threadgroup_bytes,
                           "bytes of threadgroup memory",
                           "Use smaller tiles, or compute a stage in a kernel of its own"),
                     call_extern_and_assert("halide_metal_run", call)}));
}

}  // namespace

std::string MetalOffloader::function_name(const std::string &func, size_t variant) const {
    // Xcode's profiler shows this name, so it keeps the Func's letters.
    constexpr size_t most_letters = 32;
    std::string letters;
    std::copy_if(func.begin(), func.end(), std::back_inserter(letters),
                 [](unsigned char c) { return c < 128 && std::isalnum(c) != 0; });
    return fmt::format("kernel{}_{}_variant{}", kernels_, letters.substr(0, most_letters), variant);
}

Stmt MetalOffloader::launch(const MetalKernel &kernel) {
    if (const std::vector<std::string> &buffers = kernel.interface.buffers;
        buffers.size() > most_buffers) {
        refuse(
            kernel.func,
            "has a kernel that needs {} buffers ({}), and Metal has {} beside the one for scalar "
            "arguments. Put several inputs into one buffer, or compute a stage in a kernel of "
            "its own.",
            buffers.size(), fmt::join(buffers, ", "), most_buffers);
    }
    const LaunchArguments arguments(kernel);
    Stmt result;
    for (size_t i = kernel.variants.size(); i-- > 0;) {
        const MetalVariant &variant = kernel.variants[i];
        const Stmt own = run(kernel.func, function_name(kernel.func, i), variant, arguments);
        result = result.defined()
                     ? IfThenElse::make(arguments.satisfy(variant.assumptions), own, result)
                     : own;
    }
    for (size_t i = 0; i < kernel.variants.size(); i++) {
        definitions_ +=
            "\n" + kernel.variants[i].function.definition(function_name(kernel.func, i));
    }
    kernels_++;
    if (target_.features_any_of({Target::Profile, Target::ProfileByTimer})) {
        // Halide's profiler samples the host, which has to stay in this Func while the kernel runs.
        result = Block::make(
            result, call_extern_and_assert("halide_device_sync_global",
                                           {make_device_interface_call(DeviceAPI::Metal)}));
    }
    return kernel.arguments.extents.wrap(arguments.lets.wrap(result));
}

Stmt MetalOffloader::finish(const Stmt &pipeline) const {
    if (kernels_ == 0) {
        return pipeline;
    }
    // Halide writes the buffer whose name ends so as the device_code output.
    const std::string source = metal_library(definitions_);
    Buffer<uint8_t> text(static_cast<int>(source.size()) + 1, "metal_gpu_source_kernels");
    std::memcpy(text.data(), source.c_str(), source.size() + 1);
    auto state = Buffer<void *>::make_scalar("lanewise_metal_state");
    state() = nullptr;

    const Stmt compile = call_extern_and_assert(
        "halide_metal_initialize_kernels", {Variable::make(Handle(), state_pointer),
                                            address_of(text), static_cast<int>(source.size())});
    const Stmt release = Evaluate::make(
        Call::make(Handle(), Call::register_destructor,
                   {Expr("halide_metal_finalize_kernels"), library_state()}, Call::Intrinsic));
    return LetStmt::make(state_pointer, address_of(state),
                         Block::make({compile, release, pipeline}));
}

}  // namespace lanewise
