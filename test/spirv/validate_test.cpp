#include "spirv/current_validator.h"
#include "spirv/validate.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>
#include <spirv/unified1/spirv.hpp11>

namespace lanewise::test {
namespace {

/// An empty shader that declares them.
std::vector<uint32_t> module_with_cooperative_matrices() {
    std::vector<uint32_t> words{spv::MagicNumber, 0x10600, 0, /*bound=*/5, 0};
    const auto add = [&](spv::Op op, std::vector<uint32_t> operands, const std::string &text = "") {
        const size_t start = operands.size();
        operands.resize(start + (text.empty() ? 0 : text.size() / 4 + 1));
        std::copy(text.begin(), text.end(), reinterpret_cast<char *>(operands.data() + start));
        words.push_back((operands.size() + 1) << spv::WordCountShift | static_cast<uint32_t>(op));
        words.insert(words.end(), operands.begin(), operands.end());
    };
    const auto word = [](auto value) { return static_cast<uint32_t>(value); };
    enum : uint32_t { Main = 1, Void, Signature, Entry };
    for (const auto capability : {spv::Capability::Shader, spv::Capability::VulkanMemoryModel,
                                  spv::Capability::CooperativeMatrixKHR}) {
        add(spv::Op::OpCapability, {word(capability)});
    }
    add(spv::Op::OpExtension, {}, "SPV_KHR_cooperative_matrix");
    add(spv::Op::OpMemoryModel,
        {word(spv::AddressingModel::Logical), word(spv::MemoryModel::Vulkan)});
    add(spv::Op::OpEntryPoint, {word(spv::ExecutionModel::GLCompute), Main}, "main");
    add(spv::Op::OpExecutionMode, {Main, word(spv::ExecutionMode::LocalSize), 32, 1, 1});
    add(spv::Op::OpTypeVoid, {Void});
    add(spv::Op::OpTypeFunction, {Signature, Void});
    add(spv::Op::OpFunction, {Void, Main, 0, Signature});
    add(spv::Op::OpLabel, {Entry});
    add(spv::Op::OpReturn, {});
    add(spv::Op::OpFunctionEnd, {});
    return words;
}

std::vector<CompiledKernel> blur_and_count() {
    const ImageParam in(UInt(8), 2);
    const Var x, y;
    const RDom r(0, 64);
    Func blur, count;
    blur(x, y) = require(in(x, y) != 0, in(x, y) / 2 + in(x + 1, y) / 2, "is black");
    count(x) = cast<double>(0);
    count(cast<int>(blur(r, 0))) += cast<double>(r);
    schedule_rows(blur.compute_root(), x, y, 16);
    count.update().atomic().gpu_tile(r, RVar(), RVar(), 8);
    return compile_kernels(count);
}

TEST(ValidateSpirv, ModulesPassTheCurrentValidator) {
    for (const CompiledKernel &kernel : blur_and_count()) {
        for (const KernelVariant &variant : kernel.variants) {
            EXPECT_TRUE(passes_current_validator(variant.spirv)) << kernel.name;
        }
    }
}

TEST(ValidateSpirv, AnInvalidModuleIsRefused) {
    std::vector<uint32_t> spirv = blur_and_count()[0].variants[0].spirv;
    spirv.pop_back();  // OpFunctionEnd
    EXPECT_FALSE(passes_current_validator(spirv));
    EXPECT_THAT(error_of<Halide::Error>([&] { validate_spirv(spirv, vulkan_profile()); }),
                testing::HasSubstr("invalid SPIR-V"));
}

TEST(ValidateSpirv, ACapabilityThatIsNewerThanTheLinkedValidatorIsNotRefused) {
    const std::vector<uint32_t> spirv = module_with_cooperative_matrices();
    ASSERT_TRUE(passes_current_validator(spirv));
    EXPECT_EQ(error_of<Halide::Error>([&] { validate_spirv(spirv, vulkan_profile()); }),
              "no error");
}

}  // namespace
}  // namespace lanewise::test
