#include "diagnose/unpadded_buffers.h"

#include "device/profile.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

std::set<std::string> buffers_read_without_padding(const Stmt &pipeline, const Target &target) {
    std::set<std::string> names;
    rewrite_kernels(pipeline, runs_on_device, [&](const For *kernel) {
        const auto device = DeviceProfile::of(kernel->device_api, target, {});
        if (!device || device->has_padded_buffers) {
            return kernel;
        }
        for (const DeviceBuffer &buffer : find_kernel_memory(kernel).buffers) {
            if (buffer.read) {
                names.insert(buffer.name);
            }
        }
        return kernel;
    });
    return names;
}

Stmt replace_allocator(const Stmt &s, const std::set<std::string> &names, const Expr &from,
                       const Expr &to) {
    Stmt result = map_children(
        s, [&](const Stmt &child) { return replace_allocator(child, names, from, to); });
    const auto *array = result.as<Allocate>();
    if (!array || names.count(array->name) == 0 || !array->new_expr.same_as(from)) {
        return result;
    }
    return with_allocator(array, to);
}

}  // namespace

bool counts_on_padding(const Stmt &pipeline, const Target &target) {
    const std::set<std::string> names = buffers_read_without_padding(pipeline, target);
    const auto is_padded = [&](const Stmt &s) {
        const auto *array = s.as<Allocate>();
        return array && array->padding > 0 && names.count(array->name) != 0;
    };
    return !names.empty() && find_statement(pipeline, is_padded).defined();
}

Stmt stage_loads_within_buffers(const Stmt &pipeline, const Target &target) {
    const std::set<std::string> names = buffers_read_without_padding(pipeline, target);
    if (names.empty()) {
        return stage_strided_loads(pipeline);
    }
    // Halide does not pad what has an allocator of its own.
    const Expr pretended = Variable::make(Handle(), "lanewise.allocator");
    return replace_allocator(stage_strided_loads(replace_allocator(pipeline, names, {}, pretended)),
                             names, pretended, {});
}

}  // namespace lanewise
