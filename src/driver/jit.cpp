#include "driver/jit.h"

#include <mutex>

#include "lanewise/lanewise.h"
#include "runtime/runtime.h"
#include "table/kernel_table.h"

namespace lanewise {
namespace {

using Halide::Internal::JITModule;
using Halide::Internal::JITSharedRuntime;

template <typename Function>
void export_function(JITModule &shared, const char *name, Function *function) {
    shared.add_symbol_for_export(name, JITModule::Symbol(reinterpret_cast<void *>(function)));
}

/// Buffers keep pointers to these functions for ever, so their module is never released.
void bind_runtime_to(const JITModule &shared) {
    static const JITModule *const kept = new JITModule(shared);
#define LANEWISE_COMPILED(function)                                                                \
    reinterpret_cast<decltype(&::function)>(kept->find_symbol_by_name(#function).address)
    runtime::bind_halide(LANEWISE_HALIDE_FUNCTIONS(LANEWISE_COMPILED));
#undef LANEWISE_COMPILED
}

}  // namespace

void export_runtime_to_jit() {
    static std::mutex mutex;
    static std::once_flag bound;
    const std::lock_guard<std::mutex> lock(mutex);
    const Halide::Target host = Halide::get_host_target().with_feature(Halide::Target::JIT);
    JITModule shared = JITSharedRuntime::get(nullptr, host).front();
    std::call_once(bound, bind_runtime_to, shared);
    if (shared.exports().count(table::launch_function) == 0) {
        export_function(shared, table::begin_function, runtime::begin_pipeline);
        export_function(shared, table::launch_function, runtime::launch);
        export_function(shared, table::flush_function, runtime::flush);
        export_function(shared, table::stand_in_function, runtime::make_stand_in);
        export_function(shared, table::write_back_function, runtime::write_back);
        export_function(shared, table::device_interface_function, runtime::device_interface);
    }
}

void runtime::connect_to_halide() {
    export_runtime_to_jit();
}

const halide_device_interface_t *device_interface() {
    export_runtime_to_jit();
    return runtime::device_interface();
}

}  // namespace lanewise
