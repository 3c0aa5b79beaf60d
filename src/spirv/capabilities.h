#pragma once

#include "device/profile.h"
#include "ir/halide.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp11>

#include <set>

namespace lanewise::spirv {

/// The capabilities that one module uses. Asking for one that the device lacks is a user error.
class Capabilities {
public:
    explicit Capabilities(const DeviceProfile &device) : device_(device) {}

    /// The Func that an error blames.
    std::string func;

    /// For any use of values of `type`.
    void require_arithmetic(Type type);

    /// For a device buffer of `type`.
    void require_storage(Type type);

    /// For a change of width from or to `type`. Either of the above allows it, so this adds a
    /// capability only to a module that ends up with neither.
    void require_conversion(Type type);

    void require_atomics(Type type, spv::StorageClass storage);
    void require_dot_products();
    void require_subgroup_shuffles();
    void require_subgroup_arithmetic();

    /// For cooperative matrices of `element`. The variant then needs what the Target doesn't
    /// promise.
    void require_matrices(Type element);

    /// Cooperative matrices need Vulkan's memory model, in which each access says who else sees it.
    bool has_vulkan_memory_model() const {
        return device_.has_matrices && device_.least_subgroup_size > 0;
    }

    /// Call it after the last requirement and before the functions below.
    void finish();

    const std::set<spv::Capability> &list() const { return capabilities_; }
    std::vector<std::string> extensions() const;

    /// What a device needs to run the module, as a set of table::Feature.
    uint32_t features() const { return features_; }

private:
    void require_exact_float16();
    void add(spv::Capability capability, uint32_t feature);

    const DeviceProfile &device_;
    std::set<spv::Capability> capabilities_{spv::Capability::Shader};
    uint32_t features_ = 0;
    std::set<Type> converted_;
};

}  // namespace lanewise::spirv
