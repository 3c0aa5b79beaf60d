#pragma once

#include "device/lane_limits.h"
#include "device/named_devices.h"
#include "ir/intrinsics.h"
#include "lanewise/lanewise.h"
#include "lanewise/passes.h"
#include "table/features.h"

#include <set>

namespace lanewise {

/// Something that only some devices have, and that a Target promises with a flag.
struct DeviceFeature {
    bool is_present = false;
    /// The flag that would add it. Empty if it is present, or if the API has no such thing.
    std::string missing_flag;

    explicit operator bool() const { return is_present; }
};

/// How much freedom a kernel's float arithmetic has.
enum class FloatMode {
    Fast,    ///< The device's own functions, division and float16 will do.
    Exact,   ///< Each function keeps to Lanewise's stated error, and float16 has the CPU's bits.
    Strict,  ///< The same, and some or all operations are those of `strict_float`.
};

enum class Float16Form {
    Emulated,  ///< Held as bits, and computed in float32.
    Native,
};

/// In `Options::disabled_passes`, this has kernels widened whether it pays or not.
constexpr char weigh_widening_name[] = "weigh_widening";

/// There, these leave out the variants that count on such features.
constexpr char subgroups_name[] = "use_subgroups";
constexpr char float_atomics_name[] = "use_float_atomics";
constexpr char matrices_name[] = "use_cooperative_matrices";

/// All that passes know of the device that a kernel is compiled for. It is made once, from the
/// API, the Target and the Options, and no pass looks at those.
///
/// A feature of Vulkan is a row in table/features.def. For any other fact, add a member here and
/// set it in profile.cpp for the APIs that have it.
struct DeviceProfile {
    /// Empty for an API whose kernels Lanewise leaves alone.
    static std::optional<DeviceProfile> of(DeviceAPI api, const Target &target,
                                           const Options &options = {});

    /// Whether the Target promises this feature of Vulkan.
    bool has(table::Feature feature) const { return (promised_features & feature) != 0; }

    /// The feature that values of `type` need. All devices have bool and the 32-bit types.
    DeviceFeature feature_for(Type type) const;

    /// Rejects: a `type` whose feature is absent, blaming `func`.
    void require(Type type, const std::string &func) const;

    /// Whether the operation `e`, which Lanewise could build from simpler ones, is better left to
    /// the device, because the device gives it Halide's meaning.
    bool is_native(const Expr &e) const;

    /// This device, for a variant that may count on float16 arithmetic.
    DeviceProfile with_native_float16() const;

    /// The execution modes that `float_mode` calls for: a set of table::FloatControl.
    uint32_t float_controls() const;

    DeviceAPI api = DeviceAPI::None;
    std::string name;
    /// The Vulkan version 1.x that modules are validated for.
    int vulkan_minor = 1;
    uint32_t promised_features = 0;

    /// Otherwise Lanewise prints the kernel itself, and gives it 32-bit indices.
    bool is_printed_by_halide = false;
    /// The passes that steer clear of faults in this API's drivers.
    std::set<std::string> workarounds;

    // Limits

    LaneLimits lanes = LaneLimits::up_to(4);
    /// In one kernel, once its vectors are split.
    int64_t most_operations = 0;
    /// In one array of a thread.
    int64_t most_private_bytes = std::numeric_limits<int64_t>::max();
    /// The limits that Vulkan kernels are checked against. It may be null.
    const NamedDevice *named_device = nullptr;

    // Widening

    /// The most threads of a schedule whose work one thread may do.
    int most_widening = 1;
    bool widens_shared_memory = false;
    /// Whether a launch with few threads keeps them all, as does a kernel that would not gain.
    bool weighs_widening = true;

    // Control flow

    ControlFeatures control;
    bool keeps_checks = true;
    bool can_print = false;

    // Threads that work together. For a kernel, these say what some devices of the API have. For a
    // variant, they say what it counts on.

    bool has_subgroups = false;
    bool has_float_atomics = false;
    bool has_matrices = false;
    /// If it is not zero, the variant's subgroups are full, and have at least this many threads.
    int least_subgroup_size = 0;
    /// If it is not zero, every device that the Target stands for has subgroups of this size.
    int known_subgroup_size = 0;

    // Types. No kernel needs the features for 8 and 16 bits, since it can work on words.

    DeviceFeature int8, int16, int64, float16, float64;
    /// Whether a variant computes with 16-bit integers as they are.
    bool has_fast_int16 = false;
    bool has_large_buffers = false;

    // Arithmetic

    FloatMode float_mode = FloatMode::Exact;
    Float16Form float16_form = Float16Form::Emulated;

    /// Whether the Target makes all arithmetic strict.
    bool is_strict_float = false;
    /// Whether the host, which defines the right answer, takes a strict `a <= b` as `!(a > b)`.
    /// The two differ for a NaN.
    bool host_negates_comparisons = false;

    /// Whether the language can forbid fusing or regrouping one operation.
    bool has_strict_operations = false;
    /// Whether signed overflow is defined.
    bool wraps_signed_overflow = false;
    /// Whether the specification holds sin, exp and their kin to a few ULP on their whole domains.
    bool has_accurate_math = false;
    /// Whether quotients and square roots are rounded correctly.
    bool has_exact_division = false;

    // Memory

    /// Whether a variant may count on ballots and shuffles.
    bool has_subgroup_shuffles = false;
    /// Whether all of the 16-byte block that holds a buffer's last element may be read.
    bool has_padded_buffers = false;
    bool has_atomics = false;
    DeviceFeature atomics64;
    bool has_textures = false;

    /// For the APIs whose kernels Halide prints: what its code generator and the language can do.
    struct Printer {
        /// Without them, comparisons give integer masks.
        bool has_bool_vectors = true;
        /// Whether shared and private arrays can have 8- and 16-bit elements.
        bool has_narrow_arrays = false;
        /// Whether a buffer is read through a view that converts its elements to 32 bits.
        bool has_typed_buffers = false;

        /// The names of built-in functions. An empty one is missing.
        struct Functions {
            std::string multiply_add = "fma";
            std::string multiply_high;
            std::string count_ones;
            std::string leading_zeros;
            std::string trailing_zeros;
            std::string highest_bit;
        } functions;
    } printer;

    /// The optimizations and workarounds that are not to run. Each workaround is a pass that is
    /// named after what it does.
    std::set<std::string> disabled_passes;
};

}  // namespace lanewise
