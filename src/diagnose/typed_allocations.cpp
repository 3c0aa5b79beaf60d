#include "diagnose/typed_allocations.h"

#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

class ApiRenamer : public Mutator {
public:
    ApiRenamer(DeviceAPI from, DeviceAPI to)
        : from_(from), to_(to), interface_(make_device_interface_call(from)) {}

private:
    using Mutator::visit;

    Stmt visit(const For *op) override {
        return op->device_api == from_ ? with_api(op, to_, mutate(op->body)) : Mutator::visit(op);
    }

    Expr visit(const Call *op) override {
        return op->name == interface_.as<Call>()->name ? make_device_interface_call(to_)
                                                       : Mutator::visit(op);
    }

    DeviceAPI from_, to_;
    Expr interface_;
};

}  // namespace

bool has_untyped_allocations(const Stmt &pipeline) {
    bool found = false;
    const auto is_metal = [](const For *loop) { return loop->device_api == DeviceAPI::Metal; };
    rewrite_kernels(pipeline, is_metal, [&](const For *kernel) {
        std::map<std::string, Type> types;
        const auto note = [&](const std::string &name, Type type) {
            found |= types.emplace(name, type.element_of()).first->second != type.element_of();
        };
        for_each_statement(kernel, [&](const Stmt &s) {
            if (const auto *array = s.as<Allocate>()) {
                note(array->name, array->type);
            } else if (const auto *store = s.as<Store>()) {
                note(store->name, store->value.type());
            }
        });
        return kernel;
    });
    return found;
}

Stmt fuse_with_typed_allocations(const Stmt &pipeline, const Target &target) {
    if (!target.has_feature(Target::Metal)) {
        return fuse_gpu_thread_loops(pipeline);
    }
    // Halide decides by the API, so the kernels pass for those of one that the pipeline can't have.
    for (const DeviceAPI other : {DeviceAPI::Vulkan, DeviceAPI::WebGPU, DeviceAPI::D3D12Compute}) {
        if (!target.supports_device_api(other)) {
            const Stmt disguised = ApiRenamer(DeviceAPI::Metal, other).apply(pipeline);
            return ApiRenamer(other, DeviceAPI::Metal).apply(fuse_gpu_thread_loops(disguised));
        }
    }
    user_error("the Target {} has Metal, Vulkan, WebGPU and D3D12 at once. Remove one of them.",
               target.to_string());
}

}  // namespace lanewise
