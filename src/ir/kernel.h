#pragma once

#include "ir/bindings.h"
#include "ir/halide.h"

#include <array>
#include <functional>

namespace lanewise {

bool runs_on_device(const For *loop);

/// Whether `s` is, or holds, a loop that runs on a device.
bool has_device_loop(const Stmt &s);

/// Replaces each outermost loop that `is_kernel` accepts. All other IR comes back `same_as`.
Stmt rewrite_kernels(const Stmt &s, const std::function<bool(const For *)> &is_kernel,
                     const std::function<Stmt(const For *)> &rewrite);

/// The GPU loops of one kernel, x to z. A dimension without a loop is null.
struct KernelLoops {
    std::array<const For *, 3> blocks{};
    std::array<const For *, 3> threads{};
};

KernelLoops find_kernel_loops(const Stmt &kernel);

/// The name of a loop over the lanes of a masked vector starts with this.
constexpr char lane_loop_name[] = "lanewise.lane";

/// The Func that a loop belongs to: "blur" for "blur.s0.x.block_id_x".
std::string func_of_loop(const std::string &loop_name);

/// `kernel` with `lets` just inside its outermost loop.
Stmt with_prologue(const Stmt &kernel, const Bindings &lets);

/// The Func whose stage `kernel` computes. Empty if `kernel` is no loop.
std::string func_of_kernel(const Stmt &kernel);

/// Calls `action` on each expression node that the device evaluates, with the name of its Func.
void for_each_device_node(const Stmt &kernel,
                          const std::function<void(const Expr &, const std::string &)> &action);

}  // namespace lanewise
