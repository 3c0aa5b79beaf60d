#include "ir/nodes.h"

namespace lanewise {
namespace {

Expr or_all_lanes(const Expr &predicate, const Expr &index) {
    return predicate.defined() ? predicate : const_true(index.type().lanes());
}

}  // namespace

Stmt make_loop(const std::string &name, const Expr &extent, const Stmt &body, ForType type,
               DeviceAPI api) {
    return For::make(name, 0, extent, type, Partition::Never, api, body);
}

Stmt with_body(const For *loop, const Stmt &body) {
    return with_bounds(loop, loop->min, loop->extent, body);
}

Stmt with_bounds(const For *loop, const Expr &min, const Expr &extent, const Stmt &body) {
    if (min.same_as(loop->min) && extent.same_as(loop->extent) && body.same_as(loop->body)) {
        return loop;
    }
    return For::make(loop->name, min, extent, loop->for_type, loop->partition_policy,
                     loop->device_api, body);
}

Stmt with_type(const For *loop, ForType type, const Stmt &body) {
    return For::make(loop->name, loop->min, loop->extent, type, loop->partition_policy,
                     is_gpu(type) ? loop->device_api : DeviceAPI::None, body);
}

Stmt with_api(const For *loop, DeviceAPI api, const Stmt &body) {
    return For::make(loop->name, loop->min, loop->extent, loop->for_type, loop->partition_policy,
                     api, body);
}

Stmt make_array(const std::string &name, Type type, MemoryType memory,
                const std::vector<Expr> &extents, const Stmt &body) {
    return Allocate::make(name, type, memory, extents, const_true(), body);
}

Stmt with_body(const Allocate *array, const Stmt &body) {
    return body.same_as(array->body) ? array : with_shape(array, array->type, array->extents, body);
}

Stmt with_allocator(const Allocate *array, const Expr &new_expr) {
    return Allocate::make(array->name, array->type, array->memory_type, array->extents,
                          array->condition, array->body, new_expr, array->free_function,
                          array->padding);
}

Stmt with_shape(const Allocate *array, Type type, const std::vector<Expr> &extents,
                const Stmt &body) {
    return Allocate::make(array->name, type, array->memory_type, extents, array->condition, body,
                          array->new_expr, array->free_function, array->padding);
}

Expr make_load(const BufferRef &buffer, Type type, const Expr &index, const Expr &predicate,
               const ModulusRemainder &alignment) {
    return Load::make(type.with_lanes(index.type().lanes()), buffer.name, index, buffer.image,
                      buffer.param, or_all_lanes(predicate, index), alignment);
}

Stmt make_store(const BufferRef &buffer, const Expr &value, const Expr &index,
                const Expr &predicate, const ModulusRemainder &alignment) {
    return Store::make(buffer.name, value, index, buffer.param, or_all_lanes(predicate, index),
                       alignment);
}

}  // namespace lanewise
