#include "control/thread_body.h"

#include "control/control_statements.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/shared_arrays.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

/// Whether `s` belongs to a whole workgroup.
bool is_frame(const Stmt &s) {
    const auto *loop = s.as<For>();
    const auto *allocate = s.as<Allocate>();
    return (loop && is_gpu(loop->for_type)) ||
           (allocate && allocate->memory_type == MemoryType::GPUShared);
}

class Sinker {
public:
    explicit Sinker(std::string func) : func_(std::move(func)) {}

    Stmt sink(const Stmt &s) {
        if (!has_frame_(s)) {
            return wrap_in_sunk(s);
        }
        if (const auto *loop = s.as<For>(); loop && is_frame(s)) {
            return with_bounds(loop, for_host(loop->min), for_host(extent_of(loop)),
                               sink(loop->body));
        }
        if (const auto *allocate = s.as<Allocate>()) {
            return sink_through(allocate);
        }
        Stmt inner;
        map_children(s, [&](const Stmt &child) {
            if (has_frame_(child) && std::exchange(inner, child).defined()) {
                refuse(func_, "has more than one nest of GPU loops in its kernel. Fuse its thread "
                              "loops first.");
            }
            return child;
        });
        sunk_.push_back(s);
        return sink(inner);
    }

private:
    Stmt sink_through(const Allocate *op) {
        std::vector<Expr> extents;
        extents.reserve(op->extents.size());
        for (const Expr &extent : op->extents) {
            extents.push_back(for_host(extent));
        }
        const Stmt body = Block::make(sink(without_free(op->body, op->name)), Free::make(op->name));
        return with_shape(op, op->type, extents, body);
    }

    Stmt wrap_in_sunk(Stmt body) {
        for (const Stmt &outer : reverse_view(sunk_)) {
            body = map_children(
                outer, [&](const Stmt &child) { return has_frame_(child) ? body : child; });
        }
        return body;
    }

    Expr for_host(Expr e) const {
        for (const Stmt &outer : reverse_view(sunk_)) {
            if (const auto *let = outer.as<LetStmt>(); let && expr_uses_var(e, let->name)) {
                e = Let::make(let->name, let->value, e);
            }
        }
        return e;
    }

    std::string func_;
    Contains has_frame_{is_frame};
    std::vector<Stmt> sunk_;
};

}  // namespace

Stmt sink_into_threads(const Stmt &kernel) {
    return Sinker(func_of_kernel(kernel)).sink(kernel);
}

Stmt rewrite_thread_body(const Stmt &kernel, const std::function<Stmt(const Stmt &)> &rewrite) {
    Contains has_frame(is_frame);
    const std::function<Stmt(const Stmt &)> descend = [&](const Stmt &s) {
        if (!has_frame(s)) {
            return rewrite(s);
        }
        return map_children(s, [&](const Stmt &child) {
            return s.as<Block>() && !has_frame(child) ? child : descend(child);
        });
    };
    return descend(kernel);
}

}  // namespace lanewise
