// What the modules for float code hold, by default, with fast_math and with strict_float.
#include "support/pipelines.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

SpirvText module_for(Expr (*apply)(const Expr &), int lanes, bool fast_math = false,
                     const Target &target = all_types_target()) {
    const ImageParam in(Float(32), 2);
    const Var x("x"), y("y"), lane("lane");
    Func f;
    f(x, y) = apply(in(x, y));
    f.split(x, x, lane, lanes, TailStrategy::RoundUp)
        .vectorize(lane)
        .gpu_tile(x, Var(), 8, TailStrategy::RoundUp);
    Options options = never_widening();
    options.fast_math = fast_math;
    return SpirvText(compile_kernels(f, target, options).at(0).variants.at(0).spirv);
}

Expr many_functions(const Expr &x) {
    return sin(x) / sqrt(x) + pow(x, x) + tanh(x);
}

/// The instructions of which SPIRV-Cross makes calls that Metal's compiler may not inline.
int opaque_calls(const SpirvText &module) {
    int count = module.count("OpUMulExtended") + module.count("OpSMulExtended");
    for (const SpirvText::Instruction &decoration : module.all("OpDecorate")) {
        const std::string &opcode = module.definition(decoration.operands[0]).opcode;
        count += opcode == "OpFAdd" || opcode == "OpFSub" || opcode == "OpFMul" ? 1 : 0;
    }
    return count;
}

TEST(FloatModes, OnlyStrictFloatMakesOpaqueCalls) {
    EXPECT_EQ(opaque_calls(module_for(many_functions, 4)), 0);
    EXPECT_EQ(opaque_calls(module_for([](const Expr &x) { return strict_float(x * x + x); }, 4)),
              2);
}

TEST(FloatModes, FastMathTakesTheDevicesFunctions) {
    const SpirvText module = module_for(many_functions, 4, true);
    for (const char *instruction : {"Sin", "Sqrt", "Pow", "Tanh", "OpFDiv"}) {
        EXPECT_EQ(module.count(instruction), 1) << instruction;
    }
    EXPECT_EQ(module.count("DontUnroll"), 0);
    EXPECT_EQ(module_for(many_functions, 4).count("Sin"), 0);
}

TEST(FloatModes, StrictFloatWinsOverFastMath) {
    const auto partly_strict = [](const Expr &x) { return strict_float(sin(x) / x); };
    EXPECT_EQ(module_for(partly_strict, 4, true).text(), module_for(partly_strict, 4).text());
    const Target strict = all_types_target().with_feature(Target::StrictFloat);
    EXPECT_EQ(module_for([](const Expr &x) { return exp(x); }, 4, true, strict).count("Exp"), 0);
}

TEST(FloatModes, ANegationIsOneInstruction) {
    const SpirvText module = module_for([](const Expr &x) { return -x; }, 4);
    EXPECT_EQ(module.count("OpFNegate"), 1);
    EXPECT_EQ(module.count("OpFSub") + module.count("OpFMul"), 0);
}

TEST(FloatModes, TheLanesOfASineShareOneSlowPath) {
    const auto sine = [](const Expr &x) { return sin(x); };
    const SpirvText wide = module_for(sine, 16);
    EXPECT_EQ(wide.count("DontUnroll"), 1);
    EXPECT_EQ(wide.count("OpConvertUToF"), module_for(sine, 1).count("OpConvertUToF"));
}

TEST(FloatModes, AConstantExponentLosesItsSpecialCases) {
    EXPECT_EQ(module_for([](const Expr &x) { return pow(x, 2.2F); }, 1).count("Floor"), 0);
    EXPECT_EQ(module_for([](const Expr &x) { return pow(x, x); }, 1).count("Floor"), 2);
}

}  // namespace
}  // namespace lanewise::test
