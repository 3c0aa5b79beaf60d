#pragma once

#include "ir/halide.h"

namespace lanewise {

// Builders for loops, allocations, loads and stores. Halide's own `make` functions take up to nine
// arguments, and change between its releases, so no other file calls them.

/// The number of iterations of `loop`.
inline const Expr &extent_of(const For *loop) {
    return loop->extent;
}

/// A loop from zero to `extent - 1`.
Stmt make_loop(const std::string &name, const Expr &extent, const Stmt &body,
               ForType type = ForType::Serial, DeviceAPI api = DeviceAPI::None);

/// `loop` with some of its parts replaced. If none differs, the result is `loop` itself.
Stmt with_body(const For *loop, const Stmt &body);
Stmt with_bounds(const For *loop, const Expr &min, const Expr &extent, const Stmt &body);
Stmt with_type(const For *loop, ForType type, const Stmt &body);
Stmt with_api(const For *loop, DeviceAPI api, const Stmt &body);

/// An array of the given extents that lives for the duration of `body`.
Stmt make_array(const std::string &name, Type type, MemoryType memory,
                const std::vector<Expr> &extents, const Stmt &body);

inline Stmt make_array(const std::string &name, Type type, MemoryType memory, const Expr &extent,
                       const Stmt &body) {
    return make_array(name, type, memory, std::vector{extent}, body);
}

/// `array` with some of its parts replaced.
Stmt with_body(const Allocate *array, const Stmt &body);
Stmt with_allocator(const Allocate *array, const Expr &new_expr);
Stmt with_shape(const Allocate *array, Type type, const std::vector<Expr> &extents,
                const Stmt &body);

/// The memory that an access refers to. Made from another access, it keeps that one's Buffer and
/// Parameter, by which Halide finds a pipeline's inputs.
struct BufferRef {
    BufferRef(std::string name) : name(std::move(name)) {}
    BufferRef(const char *name) : name(name) {}
    BufferRef(const Load *load) : name(load->name), image(load->image), param(load->param) {}
    BufferRef(const Store *store) : name(store->name), param(store->param) {}

    std::string name;
    Buffer<> image;
    Parameter param;
};

/// A load of one element of `type` for each lane of `index`. Without a predicate, all lanes load.
Expr make_load(const BufferRef &buffer, Type type, const Expr &index, const Expr &predicate = {},
               const ModulusRemainder &alignment = {});

Stmt make_store(const BufferRef &buffer, const Expr &value, const Expr &index,
                const Expr &predicate = {}, const ModulusRemainder &alignment = {});

}  // namespace lanewise
