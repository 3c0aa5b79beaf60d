#pragma once

#include "ir/halide.h"

namespace lanewise {

/// What Halide's lowering takes from a Pipeline, beside its Funcs.
struct PipelineSettings {
    std::string name = "pipeline";
    std::vector<Stmt> requirements;
    bool is_traced = false;
};

/// Reads the settings back from a lowered pipeline. A custom pass is not given the Pipeline, and
/// could not keep it: the Pipeline owns the pass, so neither would ever be freed.
PipelineSettings settings_of(const Stmt &pipeline);

}  // namespace lanewise
