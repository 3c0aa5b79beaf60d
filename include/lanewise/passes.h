// Lanewise's passes, for people who build their own lowering. A kernel is the outermost loop over
// GPU blocks, as it is at the end of Halide's lowering.
#pragma once

#include <lanewise/export.h>

#include <Halide.h>

namespace lanewise {

/// Splits every vector in `kernel`, which may be any statement, into groups of at most `max_lanes`
/// lanes. Don't run Halide's simplifier on the result: it joins the groups again.
///
/// Needs: no wider vector among the free variables.
/// Guarantees: no VectorReduce is left; each impure call still runs once; a masked lane touches no
/// memory; a store reads all that it needs before it writes.
LANEWISE_API Halide::Internal::Stmt legalize(const Halide::Internal::Stmt &kernel, int max_lanes);

/// The same for the widths that `api` allows. If it allows any, the result is `same_as` the kernel.
LANEWISE_API Halide::Internal::Stmt legalize(const Halide::Internal::Stmt &kernel,
                                             Halide::DeviceAPI api);

/// What a code generator and its API offer to `lower_control`. The defaults suit any of them.
struct ControlFeatures {
    /// Whether it prints the intrinsic `lanewise_return()`, which ends a thread.
    bool has_return = false;

    /// Whether it prints `lanewise_compare_and_swap(buffer, index, expected, desired)`, which gives
    /// the value that it found. Without it, a failed check reports no values from the device.
    bool has_compare_and_swap = false;

    /// Whether a value that is read from memory may decide if a barrier runs.
    bool barriers_may_depend_on_memory = false;

    /// Whether a kernel may have more than one shared allocation.
    bool has_several_shared_allocations = false;

    /// For Vulkan, the features of Lanewise's code generator; for the other APIs, of Halide's.
    LANEWISE_API static ControlFeatures of(Halide::DeviceAPI api);
};

struct LoweredControl {
    Halide::Internal::Stmt kernel;

    /// The name and size of a buffer of uint32s that the kernel expects to be all zeros, and in
    /// which it records a failed check. The size is zero if the kernel has no checks.
    std::string status_buffer;
    int status_words = 0;

    /// Host code that reads a copy of that buffer, under the same name, and fails as the check
    /// would have on the CPU. It belongs where the kernel stood. Undefined without checks.
    Halide::Internal::Stmt report;
};

/// Lowers a kernel's asserts, `require`s and exits so that every thread of a workgroup reaches
/// every barrier, and no thread goes on with what a failed one should have stored. Run it before
/// `legalize`.
///
/// Guarantees: a kernel without checks, exits or divergent barriers comes back `same_as`. With
/// Target::NoAsserts the checks are dropped.
/// Rejects, with a Halide::CompileError: `print`, tracing, and a barrier that can't be repaired.
LANEWISE_API LoweredControl lower_control(const Halide::Internal::Stmt &kernel,
                                          const Halide::Target &target,
                                          const ControlFeatures &features);

/// A statement that ends one thread's work and reports nothing. The rest of its workgroup goes on,
/// through barriers too. `lower_control` removes it.
LANEWISE_API Halide::Internal::Stmt exit_thread();

}  // namespace lanewise
