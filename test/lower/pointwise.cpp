#include "lower/pointwise.h"

#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "lower/lower_arithmetic.h"
#include "lower/verify_lowered.h"
#include "support/pipelines.h"

#include <gtest/gtest.h>

namespace lanewise::test {
namespace {

/// Lowers the outermost loops, then stands in for the device.
class SloppyDevice : public IRMutator {
public:
    SloppyDevice(int sign, bool fuses) : sign_(sign), fuses_(fuses) {}

private:
    using IRMutator::visit;

    Stmt visit(const For *op) override {
        if (in_loop_) {
            return IRMutator::visit(op);
        }
        const Stmt lowered = lower_arithmetic(op, vulkan_profile());
        verify_arithmetic_lowered(lowered, vulkan_profile());
        const ScopedValue<bool> in_loop(in_loop_, true);
        return mutate(lowered);
    }

    Expr visit(const Call *op) override {
        Expr e = IRMutator::visit(op);
        const std::vector<Expr> &args = e.as<Call>()->args;
        if (intrinsic_of(op) == Intrinsic::MultiplyHigh) {
            return cast(op->type, widening_mul(args[0], args[1]) >> op->type.bits());
        }
        if (intrinsic_of(op) == Intrinsic::Negate) {
            return strict(Call::strict_mul, args[0], make_const(op->type, -1));
        }
        if (intrinsic_of(op) == Intrinsic::FusesMultiplyAdd) {
            return make_bool(fuses_);
        }
        if (starts_with(op->name, "fma_")) {
            // A product of two float32s is exact in float64.
            const Type type = fuses_ ? op->type.with_bits(64) : op->type;
            const Expr product = strict(Call::strict_mul, cast(type, args[0]), cast(type, args[1]));
            return cast(op->type, strict(Call::strict_add, product, cast(type, args[2])));
        }
        if (op->name == "sqrt_f32") {
            return perturb(e, 4);
        }
        if (op->name == "fast_inverse_sqrt_f32") {
            return perturb(1.0F / Call::make(op->type, "sqrt_f32", args, Call::PureExtern), 1);
        }
        return op->is_intrinsic(Call::strict_div) && op->type.bits() == 32 ? perturb(e, 2) : e;
    }

    /// The CPU would fuse a polynomial's steps.
    Expr visit(const Mul *op) override {
        return in_loop_ && op->type.is_float()
                   ? strict(Call::strict_mul, mutate(op->a), mutate(op->b))
                   : IRMutator::visit(op);
    }

    static Expr strict(Call::IntrinsicOp name, const Expr &a, const Expr &b) {
        return Call::make(a.type(), name, {a, b}, Call::PureIntrinsic);
    }

    Expr perturb(const Expr &exact, int ulps) const {
        const Type word = Int(32, exact.type().lanes());
        const Expr bits = Variable::make(word, "exact");
        const Expr size = bits & 0x7fffffff;
        const Expr moved =
            select(size > 0x00800004 && size < 0x7f7ffffb, bits + sign_ * ulps, bits);
        return Let::make("exact", reinterpret(word, exact), reinterpret(exact.type(), moved));
    }

    int sign_;
    bool fuses_;
    bool in_loop_ = false;
};

/// The bits of `value`, as they are if they fill `word`, or else converted as an unsigned number.
Expr to_word(Type word, const Expr &value) {
    const Type type = value.type();
    if (type.bits() == word.bits()) {
        return reinterpret(word, value);
    }
    const Expr bits = type.is_bool() ? value : reinterpret(type.with_code(Type::UInt), value);
    return cast(word, bits);
}

template <typename T>
T element_at(const Buffer<> &buffer, int index) {
    T value{};
    std::memcpy(&value, buffer.raw_buffer()->host + index * buffer.type().bytes(),
                buffer.type().bytes());
    return value;
}

}  // namespace

double float_from_bits(Type type, uint64_t bits) {
    if (type.bits() == 16) {
        const auto half = static_cast<uint16_t>(bits);
        return type.is_bfloat() ? double(bfloat16_t::make_from_bits(half))
                                : double(float16_t::make_from_bits(half));
    }
    return type.bits() == 32 ? reinterpret_bits<float>(static_cast<uint32_t>(bits))
                             : reinterpret_bits<double>(bits);
}

Expr Pointwise::input(Buffer<> values) {
    values.set_host_dirty();
    inputs_.push_back(values);
    return values(x_);
}

Type Pointwise::word_type() const {
    for (const Case &c : cases_) {
        if (const Type type = c.value.type(); type.bits() == 64) {
            return type.is_float() ? type : UInt(64);
        }
    }
    return UInt(32);
}

Buffer<uint64_t> Pointwise::run(Device device, int lanes) const {
    const Type word = word_type();
    std::vector<Expr> words;
    words.reserve(cases_.size());
    for (const Case &c : cases_) {
        words.push_back(to_word(word, c.value));
    }
    const int length = inputs_[0].width();
    const int count = static_cast<int>(cases_.size());

    Func f("f");
    Var c("c"), lane("lane"), thread("thread");
    f(x_, c) = mux(c, words);
    f.bound(x_, 0, length).bound(c, 0, count).split(x_, x_, lane, lanes);
    f.reorder(lane, c, x_).unroll(c).vectorize(lane);
    Buffer<> output(word, length, count);
    if (device == Device::Vulkan || device == Device::VulkanFast) {
        f.gpu_tile(x_, thread, 8);
        // Unless a case has a 64-bit type, a lowering that brought it in would be refused.
        Target target = device_target();
        target.set_feature(Target::VulkanInt64, word == UInt(64));
        target.set_feature(Target::VulkanFloat64, word == Float(64));
        Options options;
        options.fast_math = device == Device::VulkanFast;
        output = run_on_device(f, {length, count}, target, options)[0];
    } else {
        Pipeline pipeline(f);
        if (device != Device::Cpu) {
            pipeline.add_custom_lowering_pass(new SloppyDevice(
                device == Device::SloppyHigh ? 1 : -1, device == Device::SloppyFused));
        }
        pipeline.realize(output, get_host_target().with_feature(Target::StrictFloat));
    }

    Buffer<uint64_t> bits(length, count);
    bits.for_each_element([&](int i, int which) {
        const int at = which * length + i;
        const bool converted = word.is_float() && cases_[which].value.type() != word;
        bits(i, which) = converted ? static_cast<uint64_t>(element_at<double>(output, at))
                                   : element_at<uint64_t>(output, at);
    });
    return bits;
}

std::string Pointwise::describe_inputs(int element) const {
    std::string text;
    for (const Buffer<> &input : inputs_) {
        text += fmt::format(" {} {:#x}", input.type(), element_at<uint64_t>(input, element));
    }
    return text;
}

void Pointwise::expect_same_as_cpu(Device device, const std::vector<int> &widths) const {
    const Buffer<uint64_t> expected = run(Device::Cpu, 1);
    for (const int lanes : widths) {
        const Buffer<uint64_t> actual = run(device, lanes);
        for (int c = 0; c < expected.height(); c++) {
            const Type type = cases_[c].value.type();
            const auto is_nan = [&](uint64_t bits) {
                return type.is_float() && std::isnan(float_from_bits(type, bits));
            };
            for (int i = 0; i < expected.width(); i++) {
                if (actual(i, c) != expected(i, c) &&
                    !(is_nan(actual(i, c)) && is_nan(expected(i, c)))) {
                    ADD_FAILURE() << fmt::format("{} at {} lanes gives {:#x}, not {:#x}, for{}",
                                                 cases_[c].name, lanes, actual(i, c),
                                                 expected(i, c), describe_inputs(i));
                    break;
                }
            }
        }
    }
}

}  // namespace lanewise::test
