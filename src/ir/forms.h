#pragma once

#include "ir/bindings.h"
#include "table/kernel_table.h"

#include <optional>

namespace lanewise {

// Shapes of Halide IR that mean something to more than one pass. Each has a `make` and a `match`,
// and no other file builds or recognizes them.

/// The statement at which the threads of a workgroup wait for each other.
struct Barrier {
    /// What a thread wrote to this kind of memory before the barrier, all can read after it.
    enum Fence : int {
        Device = CodeGen_GPU_Dev::MemoryFenceType::Device,
        Shared = CodeGen_GPU_Dev::MemoryFenceType::Shared,
    };
    int fences = Shared;

    Stmt make() const;
    static std::optional<Barrier> match(const Stmt &s);
};

inline bool is_barrier(const Stmt &s) {
    return Barrier::match(s).has_value();
}

/// Whether `s` is a LetStmt of an Intrinsic::Exchange, which stands nowhere else.
bool is_exchange(const Stmt &s);

/// Whether all threads of a workgroup have to reach `s` together. For an exchange its subgroup
/// would do, but Vulkan promises that a subgroup comes together after a branch only if the
/// workgroup does.
inline bool is_collective_statement(const Stmt &s) {
    return is_barrier(s) || is_exchange(s);
}

/// The index of an access to one whole vector in an array of vectors: `ramp(cell * lanes, 1,
/// lanes)`.
struct VectorIndex {
    Expr cell;
    int lanes;

    Expr make() const;
    static std::optional<VectorIndex> match(const Expr &index);
};

/// An update of one scalar that is tried until no other thread has changed the element meanwhile:
///
///     atomic { let old = buffer[index]; lets; buffer[index] = desired }
///
/// `index` does not depend on the lets.
struct CompareAndSwapLoop {
    std::string func;
    std::string old_name;
    Expr element;  ///< The Load of `buffer[index]`.
    Bindings lets;
    Expr desired;

    const Load *load() const { return element.as<Load>(); }

    Stmt make() const;
    static std::optional<CompareAndSwapLoop> match(const Stmt &s);
};

/// The allocation of some cooperative matrices, which the threads of a subgroup hold together. Only
/// the Matrix intrinsics can touch them.
struct MatrixArray {
    enum Use { Left, Right, Sums };

    std::string name;
    Use use;
    table::Component component;
    table::DeviceConstant count;

    Stmt make(const Stmt &body) const;
    static std::optional<MatrixArray> match(const Allocate *array);
};

/// A call of a function of C's math library, which Halide names by its type: "sin_f32".
struct MathCall {
    std::string function;  ///< "sin"
    int bits;

    /// `type` is that of the result, which is bool for a test such as "is_nan".
    Expr make(Type type, const std::vector<Expr> &args) const;
    static std::optional<MathCall> match(const Call *call);
};

/// Whether `call` is a MathCall of `function`, at any precision.
bool is_math_call(const Call *call, const std::string &function);

}  // namespace lanewise
