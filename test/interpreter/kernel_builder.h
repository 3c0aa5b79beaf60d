// Shorthand for writing kernels as IR.
#pragma once

#include "interpreter/interpreter.h"

#include <optional>

namespace lanewise::test {

inline Expr int_var(const std::string &name) {
    return Variable::make(Int(32), name);
}

inline Expr block_id() {
    return int_var("f.s0.x" + gpu_block_name(0));
}

inline Expr thread_id() {
    return int_var(gpu_thread_name(0));
}

inline Expr load(const std::string &buffer, const Expr &index, Type element = Int(32)) {
    const int lanes = index.type().lanes();
    return Load::make(element.with_lanes(lanes), buffer, index, {}, {}, const_true(lanes), {});
}

inline Stmt store(const std::string &buffer, const Expr &index, const Expr &value) {
    return Store::make(buffer, value, index, {}, const_true(index.type().lanes()), {});
}

inline Stmt barrier(int mask = CodeGen_GPU_Dev::MemoryFenceType::Shared) {
    return Evaluate::make(Call::make(Int(32), Call::gpu_thread_barrier, {mask}, Call::Intrinsic));
}

inline Stmt serial_loop(const std::string &name, const Expr &extent, const Stmt &body) {
    return For::make(name, 0, extent, ForType::Serial, Partition::Never, DeviceAPI::None, body);
}

/// A one-dimensional kernel of the Func "f", with `shared_size` int32s in "shared".
inline Stmt make_kernel(const Expr &blocks, const Expr &threads, int shared_size,
                        const std::vector<Stmt> &body, DeviceAPI api = DeviceAPI::Vulkan) {
    Stmt s = For::make(thread_id().as<Variable>()->name, 0, threads, ForType::GPUThread,
                       Partition::Never, api, Block::make(body));
    if (shared_size > 0) {
        s = Allocate::make("shared", Int(32), MemoryType::GPUShared, {shared_size}, const_true(),
                           s);
    }
    return For::make(block_id().as<Variable>()->name, 0, blocks, ForType::GPUBlock,
                     Partition::Never, api, s);
}

/// The kind of Fault that running `s` throws, if any.
inline std::optional<Fault::Kind> fault_of(Interpreter &machine, const Stmt &s) {
    try {
        machine.run(s);
    } catch (const Fault &fault) {
        return fault.kind();
    }
    return std::nullopt;
}

}  // namespace lanewise::test
