#pragma once

#include "ir/bindings.h"
#include "ir/halide.h"

#include <array>
#include <functional>
#include <optional>
#include <set>

namespace lanewise {

bool runs_on_device(const For *loop);

/// Whether `s` is, or holds, a loop that runs on a device.
bool has_device_loop(const Stmt &s);

/// Whether `s` is a loop over GPU lanes.
bool is_lane_loop(const Stmt &s);

/// Whether `s` is a loop over GPU threads or lanes.
bool is_thread_loop(const Stmt &s);

/// Replaces each outermost loop that `is_kernel` accepts. All other IR comes back `same_as`.
Stmt rewrite_kernels(const Stmt &s, const std::function<bool(const For *)> &is_kernel,
                     const std::function<Stmt(const For *)> &rewrite);

/// The GPU loops of one kernel, x to z. A dimension without a loop is null.
struct KernelLoops {
    std::array<const For *, 3> blocks{};
    std::array<const For *, 3> threads{};
};

KernelLoops find_kernel_loops(const Stmt &kernel);

/// The threads of a kernel's block.
class BlockShape {
public:
    explicit BlockShape(const Stmt &kernel) : loops_(find_kernel_loops(kernel).threads) {}

    /// Zero if it is known only at run time.
    int extent(int dimension) const;

    /// The number of threads, if it is constant and no absurd one.
    std::optional<int> size() const;

    /// The number of this thread's row: the threads whose ids differ from its own only in x.
    Expr row() const;
    Expr rows() const;

private:
    std::array<const For *, 3> loops_;
};

/// The name of a loop over the lanes of a masked vector starts with this.
constexpr char lane_loop_name[] = "lanewise.lane";

/// The name of a loop that the driver should unroll starts with this.
constexpr char unrolled_loop_name[] = "lanewise.unrolled";

/// The Func that a loop belongs to: "blur" for "blur.s0.x.block_id_x".
std::string func_of_loop(const std::string &loop_name);

/// `kernel` with `lets` just inside its outermost loop.
Stmt with_prologue(const Stmt &kernel, const Bindings &lets);

/// The Func whose stage `kernel` computes. Empty if `kernel` is no loop.
std::string func_of_kernel(const Stmt &kernel);

/// The Funcs that `s` computes.
std::set<std::string> funcs_produced_in(const Stmt &s);

/// Calls `action` on each expression node that the device evaluates, with the name of its Func.
void for_each_device_node(const Stmt &kernel,
                          const std::function<void(const Expr &, const std::string &)> &action);

}  // namespace lanewise
