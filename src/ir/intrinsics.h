#pragma once

#include "ir/effects.h"
#include "ir/halide.h"

#include <optional>

namespace lanewise {

/// The operations that Lanewise adds to Halide's IR. An access names its buffer with a string and
/// counts its index in elements of the call's type, as a Load does.
enum class Intrinsic {
    /// (word): a 32-bit word of the kernel's arguments, as an int32, uint32 or float32. Pure.
    Argument,
    /// (a, b): the upper half of the full product of two 32- or 64-bit integers, signed or
    /// unsigned as their type says. Pure.
    MultiplyHigh,
    /// (a, b): the sum of the products of the four bytes of two 32-bit scalars, as an int32. The
    /// bytes of each are signed or unsigned as its type says. Pure.
    DotProduct,
    /// (x): the float `x` with the opposite sign. Pure.
    Negate,
    /// (): whether this device is known to round a float32 `fma` only once. Pure.
    FusesMultiplyAdd,
    /// (): the number of threads in a subgroup, a power of two, as a uint32. Pure.
    SubgroupSize,
    /// (): this thread's number within its subgroup, as a uint32. Pure.
    ThreadInSubgroup,
    /// (): the number of this thread's subgroup within its block, as a uint32. Pure.
    SubgroupInBlock,
    /// (id): an int32 that the runtime chooses for the device, by its table::DeviceConstant. Pure.
    DeviceConstant,
    /// (size): whether this variant runs in full subgroups of at least that many threads. It is the
    /// whole condition of a branch, which `choose_branches` removes.
    HasFullSubgroups,
    /// (...): the same for cooperative matrices. See MatrixTiles for the arguments.
    HasMatrices,
    /// (value, thread): a SubgroupShuffle of a 32-bit scalar, in which all threads take part.
    Exchange,
    /// (value): whether the threads of the subgroup that take part all pass the same int32.
    SubgroupAgrees,
    /// (value): the sum, least or greatest of the 32-bit scalars that those threads pass.
    SubgroupAdd,
    SubgroupMin,
    SubgroupMax,
    /// (): true in exactly one of those threads.
    SubgroupElect,
    /// (value, thread): what that thread of the subgroup passes as `value`. It is undefined if that
    /// thread does not take part in this call.
    SubgroupShuffle,
    /// (condition, thread): whether that thread of the subgroup takes part in this call, and passes
    /// true.
    HoldsInThread,
    /// (): ends this thread.
    Return,
    /// (): ends this thread's work. Unlike Return, it may come before a barrier.
    Exit,
    /// (check, words...): reports that a check failed, and ends the workgroup's work.
    Trap,
    /// (message, words...): adds a line to the kernel's log.
    Print,
    /// (step, band): stands for one ProductStep, while Halide lowers the code around it.
    ProductStep,
    /// (matrices, i): sets each element of a matrix to zero. See MatrixArray.
    MatrixZero,
    /// (matrices, i, array, index, stride, is_by_columns): reads a matrix from a shared array, or
    /// writes it there. The index and the stride count elements of that array.
    MatrixLoad,
    MatrixStore,
    /// (sums, i, a, j, b, k): `sums[i] += a[j] * b[k]`.
    MatrixMultiplyAdd,
    /// (buffer, index, operand): updates one number and gives the value that it replaced.
    AtomicAdd,
    AtomicMin,
    AtomicMax,
    AtomicAnd,
    AtomicOr,
    AtomicXor,
    /// (buffer, index, expected, desired): gives the value that was found.
    CompareAndSwap,
};

Expr make_intrinsic(Intrinsic op, Type type, const std::vector<Expr> &args);

std::optional<Intrinsic> intrinsic_of(const Call *call);

Effect effect_of(Intrinsic op);

/// A call of Intrinsic::MultiplyHigh.
Expr multiply_high(const Expr &a, const Expr &b);

/// The same value as `multiply_high`, from the products of the operands' halves.
Expr multiply_high_by_halves(const Expr &a, const Expr &b);

/// Returns `e` as a call of `op`, or null.
const Call *as_intrinsic(const Expr &e, Intrinsic op);

/// The buffer that `call` updates atomically, or null if it is no such intrinsic.
const std::string *atomic_buffer(const Call *call);

}  // namespace lanewise
