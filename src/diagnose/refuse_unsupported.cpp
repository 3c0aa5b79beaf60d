#include "diagnose/refuse_unsupported.h"

#include "device/lane_limits.h"
#include "device/profile.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class SupportChecker : public Mutator {
public:
    explicit SupportChecker(const DeviceProfile &device) : device_(device) {}

private:
    using Mutator::visit;

    [[noreturn]] void refuse_texture(const std::string &name) const {
        refuse(name,
               "is stored in MemoryType::GPUTexture, and {} kernels have no textures. Remove that "
               "store_in() to keep it in a buffer.",
               device_.name);
    }

    Expr visit(const Call *op) override {
        if (!device_.has_textures && op->is_intrinsic({Call::image_load, Call::image_store})) {
            const auto *broadcast = op->args[0].as<Broadcast>();
            const auto *name = (broadcast ? broadcast->value : op->args[0]).as<StringImm>();
            refuse_texture(name ? name->value : current_func());
        }
        if (op->is_intrinsic(Call::debug_to_file)) {
            refuse(current_func(), "has a Func with debug_to_file() in its kernel, which can't "
                                   "write a file. Remove that, or give the Func compute_root().");
        }
        // Halide has since rewritten the code around it as if the product were an integer.
        if (op->is_intrinsic(Call::widening_mul) && !op->type.is_float() &&
            op->args[1].type().is_float()) {
            refuse(current_func(), "multiplies a vector of small integers by a fraction in "
                                   "float64, which Halide 21 mistakes for an integer product. Put "
                                   "the product in strict_float(), or use float32.");
        }
        return Mutator::visit(op);
    }

    Stmt visit(const Allocate *op) override {
        if (op->memory_type == MemoryType::GPUTexture) {
            refuse_texture(func_of_allocation(op->name));
        }
        for (const Expr &extent : op->extents) {
            if (op->memory_type != MemoryType::GPUShared && !is_const(extent)) {
                refuse(func_of_allocation(op->name),
                       "is stored in a thread's private memory, but its size is known only at run "
                       "time. Fix the size with bound_extent(), or use store_in() with "
                       "MemoryType::Heap or MemoryType::GPUShared.");
            }
        }
        return Mutator::visit(op);
    }

    const DeviceProfile &device_;
};

}  // namespace

void refuse_unsupported(const Stmt &kernel, const DeviceProfile &device) {
    refuse_excessive_lanes(kernel);
    // Vulkan kernels get 32-bit indices whatever the Target says, and their runtime tests the
    // sizes.
    if (device.has_large_buffers && device.api != DeviceAPI::OpenCL &&
        device.api != DeviceAPI::Vulkan) {
        refuse(func_of_kernel(kernel),
               "gets 64-bit indices from large_buffers, and {} kernels have none. "
               "Remove it from the target.",
               device.name);
    }
    SupportChecker(device).apply(kernel);
}

void refuse_huge_private_arrays(const Stmt &kernel, const DeviceProfile &device) {
    const PrivateArray largest = largest_private_array(kernel);
    if (largest.bytes > device.most_private_bytes) {
        refuse(largest.func,
               "needs {} bytes of private memory in each thread, and the limit is {}. Compute it "
               "in smaller pieces, or use store_in(MemoryType::Heap).",
               largest.bytes, device.most_private_bytes);
    }
}

}  // namespace lanewise
