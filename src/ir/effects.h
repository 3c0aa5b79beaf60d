#pragma once

#include "ir/halide.h"

namespace lanewise {

/// What a call does, beside giving a value. Passes ask this before they move, copy or drop one.
enum class Effect {
    None,
    /// Undefined for some operands, such as a division by zero. It may be moved or dropped, but not
    /// evaluated where the program would not have evaluated it.
    MayFault,
    /// Reads and writes one element of a buffer.
    AtomicAccess,
    /// Reads or writes cooperative matrices, and the shared memory that it names.
    MatrixAccess,
    /// All threads of the workgroup have to take part, as in a barrier or an exchange.
    Collective,
    /// Ends the thread's work.
    Exit,
    /// Anything else that is impure.
    Unknown,
};

Effect effect_of(const Call *call);

/// Whether the node `e` itself is a call that has to run exactly once, in its place.
bool has_own_side_effect(const Expr &e);

/// Whether `e` holds such a call.
bool has_side_effects(const Expr &e);

/// Whether all threads of a workgroup have to evaluate the node `e` together.
bool is_collective(const Expr &e);

/// Whether the node `e` may be evaluated only where the program evaluates it: a load, or a call
/// with any effect. Plain arithmetic is harmless on any operands.
bool is_hazardous(const Expr &e);

}  // namespace lanewise
