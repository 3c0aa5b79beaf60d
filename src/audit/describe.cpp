#include "audit/describe.h"

namespace lanewise {
namespace auditing {
namespace {

std::string describe_built_in(spv::BuiltIn which, uint32_t component) {
    switch (which) {
    case spv::BuiltIn::GlobalInvocationId:
        return fmt::format("gl_GlobalInvocationID.{}", "xyz"[component % 3]);
    case spv::BuiltIn::LocalInvocationId:
        return fmt::format("gl_LocalInvocationID.{}", "xyz"[component % 3]);
    case spv::BuiltIn::LocalInvocationIndex:
        return "gl_LocalInvocationIndex";
    case spv::BuiltIn::SubgroupId:
        return "gl_SubgroupID";
    case spv::BuiltIn::SubgroupLocalInvocationId:
        return "gl_SubgroupInvocationID";
    default:
        return "a built-in input that differs between invocations";
    }
}

/// With a space before it, or empty. A block without an instance name has only its type's.
std::string quoted_name(const Module &module, Id variable) {
    std::string name = module.name(variable);
    if (name.empty() && variable != 0) {
        name = module.name(module.definition(module.type_of(variable)).id(0));
    }
    return name.empty() ? "" : fmt::format(" (\"{}\")", name);
}

std::string describe_divergence(const Module &module, const Cause &source) {
    const Node &node = source.node();
    if (node.kind == Kind::InvocationId) {
        const auto &[which, component] = source.function->built_ins.at(source.id);
        return describe_built_in(which, component);
    }
    if (node.kind == Kind::Varying) {
        return fmt::format("the result of {}, which may differ between invocations",
                           name_of(node.instruction->op));
    }
    const Place &place = source.function->places[node.detail];
    const std::string name = quoted_name(module, place.variable);
    if (node.kind == Kind::SharedLoad) {
        return fmt::format("a load of shared memory{} that barriers don't part from every store",
                           name);
    }
    return fmt::format("a load of {}{} that {}",
                       place.storage == spv::StorageClass::UniformConstant ? "an image"
                                                                           : "a buffer",
                       name, place.is_volatile ? "is volatile" : "the shader also writes");
}

const char *describe_branch(const Hazard &hazard) {
    if (hazard.branch->op == Op::OpFunctionCall) {
        return "a call in which only some invocations may reach OpUnreachable";
    }
    if (hazard.leaves_loop) {
        return "invocations may leave a loop here in different turns";
    }
    return hazard.branch->op == Op::OpSwitch ? "invocations may take different cases of a switch"
                                             : "invocations may take different sides";
}

class StepWriter {
public:
    StepWriter(const Module &module, Finding &finding) : module_(module), finding_(finding) {}

    void operator()(const char *role, const Instruction &at, std::string description) const {
        const std::string function = module_.name(at.function);
        finding_.steps.push_back(
            {role, std::move(description),
             function.substr(0, function.find('(')),  // glslang appends the parameters' types
             at.file == 0 ? "" : module_.definition(at.file).text(2), at.line, at.offset});
    }

private:
    const Module &module_;
    Finding &finding_;
};

std::string printable(const std::string &text) {
    std::string result;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        result += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
    }
    return result;
}

}  // namespace

Finding describe(const Module &module, const Hazard &hazard) {
    Finding finding;
    const StepWriter step(module, finding);
    const Instruction &source = *hazard.source.node().instruction;
    switch (hazard.type) {
    case Hazard::Type::DivergentBarrier:
        finding.kind = "divergent-barrier";
        step("barrier", *hazard.site, "only some invocations of a workgroup may reach it");
        step("branch", *hazard.branch, describe_branch(hazard));
        step("source", source, describe_divergence(module, hazard.source));
        if (hazard.call != nullptr) {
            step("call", *hazard.call, "leads from the branch to the barrier");
        }
        finding.fix = hazard.leaves_loop
                          ? "Give the loop a trip count that the whole workgroup shares, and guard "
                            "only the work inside it."
                          : "Keep the condition in a flag that guards only the work, so that every "
                            "invocation reaches the barrier.";
        break;
    case Hazard::Type::DynamicVectorIndex:
        finding.kind = "dynamic-vector-index";
        step("access", *hazard.site,
             hazard.is_spec_constant ? "a specialization constant picks a vector's component"
                                     : "a run-time value picks a vector's component");
        step("source", source, "the vector comes from a uniform or push-constant block");
        finding.fix = "Pick among constant components with a chain of ifs: "
                      "i == 0 ? v.x : i == 1 ? v.y : ...";
        break;
    case Hazard::Type::WrappedIndex:
        finding.kind = "wrapped-index";
        finding.is_note = true;
        step("access", *hazard.site, "this index of a buffer relies on wrapping around");
        step("source", source, "a multiplication by a negative constant");
        finding.fix = "Subtract a positive multiple: a - b * 3 for a + b * -3.";
        break;
    }
    return finding;
}

}  // namespace auditing

std::string to_string(const Finding &finding) {
    using auditing::printable;
    std::string text =
        fmt::format("{}: {} in entry point \"{}\"\n", finding.is_note ? "note" : "error",
                    finding.kind, printable(finding.entry_point));
    for (const FindingStep &step : finding.steps) {
        std::string where = step.line != 0 ? fmt::format("{}:{}", step.file, step.line)
                                           : fmt::format("offset {:#x}", step.offset);
        if (!step.function.empty()) {
            where += " in " + step.function;
        }
        text += fmt::format("  {:8} {}: {}\n", step.role + ":", printable(where),
                            printable(step.description));
    }
    for (const auto &[id, name] : finding.missing_spec) {
        text += fmt::format("  depends: on specialization constant {}{}, which was not given "
                            "(--spec {}=VALUE)\n",
                            id, name.empty() ? "" : " (" + printable(name) + ")", id);
    }
    return text + fmt::format("  fix:     {}\n", finding.fix);
}

}  // namespace lanewise
