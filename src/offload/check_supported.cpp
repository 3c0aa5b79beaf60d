#include "offload/check_supported.h"

#include "ir/errors.h"
#include "ir/kernel.h"

namespace lanewise {
namespace {

[[noreturn]] void refuse_texture(const std::string &name) {
    user_error("\"{}\" is stored in MemoryType::GPUTexture, and Vulkan kernels have no textures. "
               "Remove that store_in() to keep it in a buffer.",
               name);
}

/// "blur" for "blur.3": Halide numbers the allocations in a kernel.
std::string func_of_allocation(const std::string &name) {
    return name.substr(0, name.rfind('.'));
}

class SupportChecker : public FuncTrackingMutator {
    using FuncTrackingMutator::visit;

    Stmt visit(const For *op) override {
        if (op->for_type == ForType::GPULane) {
            user_error("the kernel of Func \"{}\" is scheduled with gpu_lanes(), and Vulkan has no "
                       "fixed warp size. Use gpu_threads().",
                       current_func());
        }
        return FuncTrackingMutator::visit(op);
    }

    Expr visit(const Call *op) override {
        if (op->is_intrinsic(Call::image_load) || op->is_intrinsic(Call::image_store)) {
            const auto *broadcast = op->args[0].as<Broadcast>();
            const auto *name = (broadcast ? broadcast->value : op->args[0]).as<StringImm>();
            refuse_texture(name ? name->value : current_func());
        }
        return FuncTrackingMutator::visit(op);
    }

    Stmt visit(const Allocate *op) override {
        if (op->memory_type == MemoryType::GPUTexture) {
            refuse_texture(func_of_allocation(op->name));
        }
        for (const Expr &extent : op->extents) {
            if (op->memory_type != MemoryType::GPUShared && !is_const(extent)) {
                user_error("Func \"{}\" is stored in a thread's private memory, but its size is "
                           "known only at run time. Fix the size with bound_extent(), or use "
                           "store_in() with MemoryType::Heap or MemoryType::GPUShared.",
                           func_of_allocation(op->name));
            }
        }
        return FuncTrackingMutator::visit(op);
    }
};

}  // namespace

void check_supported(const Stmt &kernel) {
    SupportChecker().mutate(kernel);
}

}  // namespace lanewise
