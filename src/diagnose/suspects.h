#pragma once

#include "diagnose/halide_lowering.h"

#include <set>

namespace lanewise {

/// The signs, in a lowered pipeline and its schedule, that Halide may have miscompiled it.
struct Suspects {
    /// Funcs with `async()` that touch a buffer that a device also uses, or that are inside a
    /// kernel.
    std::set<std::string> asynchronous;
    /// Funcs with `memoize()` that are computed or read on a device.
    std::set<std::string> memoized;
    /// Funcs with `hoist_storage()` whose halide_buffer_t is used outside the loop that defines it.
    std::set<std::string> hoisted;
    /// Whether a kernel's memory or loops need a look. It may turn out to be right.
    bool kernels = false;

    bool has_directives() const {
        return !asynchronous.empty() || !memoized.empty() || !hoisted.empty();
    }
    bool any() const { return has_directives() || kernels; }
};

/// It is cheap, and errs on the side of suspicion.
Suspects find_suspects(const Stmt &pipeline, const Environment &funcs);

}  // namespace lanewise
