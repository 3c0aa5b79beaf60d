#pragma once

#include "interpreter/fault.h"
#include "interpreter/value.h"
#include "table/kernel_table.h"

#include <functional>
#include <map>

namespace lanewise::test {

struct InterpreterOptions {
    bool check_races = true;
    bool check_initialization = true;
    /// Lets part of a workgroup pass a barrier, which gives a kernel the meaning that it has
    /// before its barriers are repaired: the threads go through it in lock step.
    bool allow_divergent_barriers = false;
    /// Threads are dealt to subgroups from the last one down, since Vulkan promises no order.
    int subgroup_size = 1;
    std::map<table::DeviceConstant, uint32_t> device_constants = {};
};

/// Runs Halide IR of any vector width, with no help from Halide's simplifier.
///
///     Interpreter machine;
///     machine.set("n", 2).set_buffer("in", std::vector<int>{1, 2}).set_buffer("out", 8);
///     machine.run(stmt);
///     EXPECT_THAT(machine.buffer<int>("out"), ElementsAre(2, 4));
///
/// A copy has its own buffers. Whatever has no defined result throws a Fault.
///
/// - Integers wrap. Floats are rounded after each operation. A shift by the width or more moves
///   every bit out, and a float that is too large for an integer type saturates.
/// - A buffer is bytes, which may be accessed at any type. A bool takes one.
/// - A Store evaluates all its operands and then writes in ascending lane order. Inside an Atomic,
///   each lane does both before the next.
/// - `if_then_else` is lazy. With a vector condition, only the loads and calls that an active
///   lane depends on happen. Everything else is eager, Select, And and Or included.
/// - GPU loops run as workgroups. Two threads race if they touch a byte with no barrier between,
///   one of them writes, and not both are atomic. To pass data on, the barrier's mask must name
///   the memory. Plain stores of one and the same value don't race, since Halide's schedules
///   overlap their tiles in that way.
/// - All threads of a workgroup have to reach an exchange together, and all of a subgroup a
///   matrix operation. An exchange, or another operation across a subgroup, is a let's whole value.
/// - A failed check stops its thread, and its workgroup at the next barrier. The other workgroups
///   run, and then the kernel throws.
class Interpreter {
public:
    /// Gives one lane of a call that the interpreter doesn't know, from scalar arguments.
    using Extern = std::function<Value(const Call *call, const std::vector<Value> &args)>;

    explicit Interpreter(InterpreterOptions options = {}) : options(std::move(options)) {}

    /// Defines a free variable.
    Interpreter &set(const std::string &name, Value value);

    template <typename T>
    Interpreter &set(const std::string &name, const T &scalar_or_vector) {
        return set(name, Value::of(scalar_or_vector));
    }

    /// Defines a buffer of zeros.
    Interpreter &set_buffer(const std::string &name, size_t size_in_bytes);

    template <typename T>
    Interpreter &set_buffer(const std::string &name, const std::vector<T> &elements) {
        const auto *bytes = reinterpret_cast<const uint8_t *>(elements.data());
        buffers[name].assign(bytes, bytes + elements.size() * sizeof(T));
        return *this;
    }

    template <typename T>
    std::vector<T> buffer(const std::string &name) const {
        const std::vector<uint8_t> &bytes = buffers.at(name);
        std::vector<T> elements(bytes.size() / sizeof(T));
        std::copy_n(bytes.data(), elements.size() * sizeof(T),
                    reinterpret_cast<uint8_t *>(elements.data()));
        return elements;
    }

    Value evaluate(const Expr &e);
    void run(const Stmt &s);

    InterpreterOptions options;
    std::map<std::string, Value> variables;
    std::map<std::string, std::vector<uint8_t>> buffers;
    /// Other names for entries of `buffers`.
    std::map<std::string, std::string> aliases;
    /// The words that Intrinsic::Argument reads.
    std::vector<uint32_t> arguments;
    /// Called for each lane, in ascending order.
    Extern on_extern;
    /// The messages of the checks that failed in the last run, with their values filled in.
    std::vector<std::string> failed_checks;
};

}  // namespace lanewise::test
