// What Lanewise made of a kernel. Later releases may add members and enumerators, and may reword
// any text.
#pragma once

#include <lanewise/export.h>

#include <Halide.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace lanewise {

/// One load, store or atomic update of Halide's, and the device's accesses that stand for it.
struct MemoryAccess {
    enum class Kind { Load, Store, Atomic };

    /// What keeps the device's accesses from being wider.
    enum class Limit {
        None,         ///< Each is 16 bytes, the widest there is.
        Lanes,        ///< The vector doesn't fill them.
        Stride,       ///< Its elements are not adjacent.
        Gather,       ///< Each lane computes its own index.
        Masked,       ///< Some lanes may be switched off.
        Atomic,       ///< Atomics update one element at a time.
        Alignment,    ///< Its address is misaligned, or not known to be aligned.
        SharedArray,  ///< Another access to the same shared array is narrower.
        Private,      ///< A thread's own array is accessed by element.
    };

    Kind kind = Kind::Load;
    std::string buffer;
    Halide::Type type;

    /// The size of each of the device's accesses, in bytes.
    std::vector<int> widths;

    Limit limit = Limit::None;

    /// The limit in words, with the argument or variable that is behind it.
    std::string reason;
};

/// One form of a kernel. A launch runs the first whose preconditions hold and whose features
/// the device has.
struct KernelVariant {
    /// The kernel after the last pass.
    Halide::Internal::Stmt ir;

    // The rest is empty where Halide's own code generator prints the kernel.

    std::vector<uint32_t> spirv;

    /// Such as "input.stride.1 is a multiple of 4".
    std::vector<std::string> preconditions;

    /// In the order of evaluation.
    std::vector<MemoryAccess> accesses;

    /// What a device needs for it, by Vulkan's names, such as "shaderFloat16". For Metal it is
    /// a version of the language, such as "Metal 2.3".
    std::vector<std::string> features = {};

    /// In the Metal Shading Language. It is empty for Vulkan, as `spirv` is for Metal.
    std::string source = {};

    /// Frees `ir` in a loop. Its own destructor recurses, which a large kernel overflows.
    LANEWISE_API ~KernelVariant();
};

/// A width of vector that a kernel had, and the lanes of the groups that it is cut into.
struct LaneGroups {
    int lanes = 0;
    std::vector<int> groups;
};

/// A place where a thread may stop, or sit out, while others go on: a check, an `exit_thread()`, or
/// a branch or loop that parts the threads and holds a barrier.
struct KernelExit {
    enum class Lowering {
        Return,  ///< The thread returns.
        Guard,   ///< It skips the work, and still goes through the barriers.
        Vote,    ///< The same, until the workgroup agrees through shared memory to stop.
    };

    std::string what;
    Lowering lowering = Lowering::Return;
    std::string reason;
};

struct CompiledKernel {
    /// The stage that the kernel computes: "blur", or "blur.update(0)".
    std::string name;

    Halide::DeviceAPI device_api = Halide::DeviceAPI::None;

    /// Fastest first. The last assumes nothing.
    std::vector<KernelVariant> variants;

    /// Widest first.
    std::vector<LaneGroups> vectors;

    std::vector<KernelExit> exits;

    /// In a block, x to z. Zero stands for a number that is known only at run time.
    std::array<int, 3> threads = {1, 1, 1};

    /// For a block, in the variants that count on no optional feature. Arrays of run-time size are
    /// not counted.
    int64_t shared_bytes = 0;
    bool has_run_time_shared_bytes = false;

    /// The storage buffers that a launch binds. Checks add "lanewise.status".
    std::vector<std::string> bindings = {};

    /// What a device needs to run every launch: the features of the last variant.
    std::vector<std::string> features = {};

    /// The threads of the schedule whose work one thread does, in a launch that is large enough.
    int widened_by = 1;

    /// If that is one, what stood in the way.
    std::string not_widened_because = {};

    /// Whether a variant multiplies with cooperative matrices, for the devices that have them.
    bool uses_matrices = false;

    /// If none does, although the kernel has a sum of products, what stood in the way.
    std::string no_matrices_because = {};
};

/// All of the above but the code, as lines for people to read.
LANEWISE_API std::string summary(const CompiledKernel &kernel);

/// The variant's IR as text. Halide's `operator<<` can overflow the stack on a large kernel.
LANEWISE_API std::string ir_text(const KernelVariant &variant);

/// The variant's SPIR-V in the syntax of spirv-dis. Empty if it has none.
LANEWISE_API std::string spirv_text(const KernelVariant &variant);

}  // namespace lanewise
