#include "portable/missing_types.h"

#include "ir/errors.h"
#include "ir/kernel.h"

namespace lanewise {

void refuse_absent_types(const Stmt &kernel, const ApiFeatures &api, const Target &target) {
    if (!api.has_64_bit_types && target.has_large_buffers()) {
        user_error("large_buffers gives the kernel of Func {} 64-bit indices, and {} kernels have "
                   "no 64-bit types. Remove it from the target.",
                   func_of_loop(kernel.as<For>()->name), api.name);
    }
    for_each_device_node(kernel, [&](const Expr &e, const std::string &func) {
        const Type type = e.type().element_of();
        if (type.bits() != 64 || type.is_handle()) {
            return;
        }
        if (!api.has_64_bit_types) {
            user_error(
                "Func {} computes with {}, and {} kernels have no 64-bit types. Use a 32-bit "
                "type, or schedule the Func on the host.",
                func, type, api.name);
        }
        if (type.is_float() && !target.has_feature(Target::CLDoubles)) {
            user_error("Func {} computes with {}. Add cl_doubles to the target, or use float32.",
                       func, type);
        }
    });
}

}  // namespace lanewise
