#include "diagnose/check_supported.h"

#include "ir/errors.h"
#include "ir/lane_limits.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

/// "blur" for "blur.3": Halide numbers the allocations in a kernel.
std::string func_of_allocation(const std::string &name) {
    return name.substr(0, name.rfind('.'));
}

class SupportChecker : public Mutator {
public:
    SupportChecker(const std::string &api, bool has_textures)
        : api_(api), has_textures_(has_textures) {}

private:
    using Mutator::visit;

    [[noreturn]] void refuse_texture(const std::string &name) const {
        user_error("\"{}\" is stored in MemoryType::GPUTexture, and {} kernels have no textures. "
                   "Remove that store_in() to keep it in a buffer.",
                   name, api_);
    }

    Stmt visit(const For *op) override {
        if (op->for_type == ForType::GPULane) {
            user_error("the kernel of Func \"{}\" is scheduled with gpu_lanes(), and {} has no "
                       "fixed warp size. Use gpu_threads().",
                       current_func(), api_);
        }
        return Mutator::visit(op);
    }

    Expr visit(const Call *op) override {
        if (!has_textures_ && op->is_intrinsic({Call::image_load, Call::image_store})) {
            const auto *broadcast = op->args[0].as<Broadcast>();
            const auto *name = (broadcast ? broadcast->value : op->args[0]).as<StringImm>();
            refuse_texture(name ? name->value : current_func());
        }
        if (op->name == "halide_debug_to_file") {
            user_error("the kernel of Func \"{}\" computes a Func with debug_to_file(), and a "
                       "kernel can't write a file. Remove that, or give the Func compute_root().",
                       current_func());
        }
        // Halide has since rewritten the code around it as if the product were an integer.
        if (op->is_intrinsic(Call::widening_mul) && !op->type.is_float() &&
            op->args[1].type().is_float()) {
            user_error("Func \"{}\" multiplies a vector of small integers by a fraction in "
                       "float64, which Halide 21 mistakes for an integer product. Put the product "
                       "in strict_float(), or use float32.",
                       current_func());
        }
        return Mutator::visit(op);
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
        return Mutator::visit(op);
    }

    const std::string &api_;
    bool has_textures_;
};

}  // namespace

void check_supported(const Stmt &kernel, const std::string &api, bool has_textures) {
    refuse_excessive_lanes(kernel);
    SupportChecker(api, has_textures).apply(kernel);
}

}  // namespace lanewise
