#pragma once

#include "ir/halide.h"

namespace lanewise::test {

/// Where a Pointwise pipeline runs.
enum class Device {
    /// Halide's own CPU code, one element at a time: the reference.
    Cpu,
    /// The Vulkan device under test.
    Vulkan,
    /// The same with `fast_math`.
    VulkanFast,
    /// The lowered code on the CPU, at the limits of what Vulkan allows: quotients are two ULP
    /// and roots four ULP too high or too low, and no multiply-add is fused.
    SloppyHigh,
    SloppyLow,
    /// As SloppyLow, but multiply-adds are fused, and known to be.
    SloppyFused,
};

/// Many expressions over the same inputs, compiled as one pipeline.
class Pointwise {
public:
    /// Inputs have this many elements, or a multiple of it, which every width in use divides.
    static constexpr int granule = 192;

    /// An expression for the elements of `values`. All inputs have the same length.
    Expr input(Buffer<> values);

    template <typename T>
    Expr input(const std::vector<T> &values) {
        Buffer<T> buffer(static_cast<int>((values.size() + granule - 1) / granule * granule));
        buffer.for_each_element([&](int i) { buffer(i) = values[i % values.size()]; });
        return input(Buffer<>(buffer));
    }

    void add(const std::string &name, const Expr &value) { cases_.push_back({name, value}); }

    /// The bits of case `c` for element `i`, at (i, c).
    Buffer<uint64_t> run(Device device, int lanes) const;

    /// Expects the CPU's bits from `device` at each width. Any NaN matches any other.
    void expect_same_as_cpu(Device device, const std::vector<int> &widths) const;

private:
    struct Case {
        std::string name;
        Expr value;
    };

    /// The element type of the one output buffer, which has room for any case.
    Type word_type() const;
    std::string describe_inputs(int element) const;

    Var x_{"x"};
    std::vector<Buffer<>> inputs_;
    std::vector<Case> cases_;
};

/// The value of the float of `type` that has these bits.
double float_from_bits(Type type, uint64_t bits);

}  // namespace lanewise::test

/// Adds `value` to `pointwise` under its own source text.
#define ADD_CASE(pointwise, value) (pointwise).add(#value, value)
