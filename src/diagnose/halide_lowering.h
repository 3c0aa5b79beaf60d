#pragma once

#include "diagnose/pipeline_settings.h"

namespace lanewise {

/// A pipeline's Funcs by name.
using Environment = std::map<std::string, Function>;

/// Runs Halide's own lowering passes on a copy of a pipeline's Funcs, in four steps, so that the
/// caller can change the statement in between. Halide's `lower` has no such stops: it calls a
/// custom pass only at the end.
///
/// Unchanged, the four steps give what a custom pass is given, but for the arrays of Metal kernels.
/// That makes this file depend on the order of Halide 21's passes, and a test compares the two.
class HalideLowering {
public:
    HalideLowering(const std::vector<Function> &outputs, const Target &target,
                   PipelineSettings settings);

    /// The copied Funcs. Their schedules may be changed before the first step.
    Environment &environment() { return environment_; }

    /// Stops when loops have their bounds, but no one has yet looked at what the pipeline touches.
    Stmt lower_to_loops();

    /// Stops while Funcs are still Realize, Provide and Call nodes with coordinates, and GPU loops
    /// have not been assigned to the dimensions x, y and z.
    Stmt lower_to_realizations(Stmt loops) const;

    /// Stops when buffers are flat and loops are vectorized and unrolled, but each stage of a
    /// kernel still has its own thread loops, with its allocations in their places.
    Stmt lower_to_thread_loops(Stmt realizations) const;

    /// Fuses the thread loops and does the rest.
    Stmt finish(Stmt thread_loops) const;

private:
    Target target_;
    PipelineSettings settings_;
    std::vector<Function> outputs_;
    Environment environment_;
    std::vector<std::string> order_;
    std::vector<std::vector<std::string>> groups_;
    FuncValueBounds values_;
    bool has_memoized_funcs_ = false;
};

}  // namespace lanewise
