#include "lanewise/compiled_kernel.h"

#include "ir/errors.h"
#include "ir/statements.h"
#include "ir/text.h"
#include "spirv/validate.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace lanewise {
namespace {

/// "3 x 4 + 1" for {4, 4, 1, 4}.
std::string as_sum(const std::vector<int> &terms) {
    std::map<int, int, std::greater<>> counts;
    for (const int term : terms) {
        counts[term]++;
    }
    std::vector<std::string> products;
    products.reserve(counts.size());
    for (const auto &[term, count] : counts) {
        products.push_back(count == 1 ? fmt::to_string(term) : fmt::format("{} x {}", count, term));
    }
    return fmt::to_string(fmt::join(products, " + "));
}

/// Each distinct line once, where it first stood, with its count.
std::string without_repeats(const std::vector<std::string> &lines) {
    std::map<std::string, int> counts;
    for (const std::string &line : lines) {
        counts[line]++;
    }
    std::string text;
    for (const std::string &line : lines) {
        if (const int count = std::exchange(counts[line], 0)) {
            text += count == 1 ? line + "\n" : fmt::format("{} ({} times)\n", line, count);
        }
    }
    return text;
}

std::string describe(const MemoryAccess &access) {
    const char *verb = access.kind == MemoryAccess::Kind::Load    ? "load"
                       : access.kind == MemoryAccess::Kind::Store ? "store"
                                                                  : "update";
    const std::string bytes = as_sum(access.widths);
    return fmt::format("    {} {} {}: {} {}{}{}", verb, access.buffer, access.type, bytes,
                       bytes == "1" ? "byte" : "bytes", access.reason.empty() ? "" : "; ",
                       access.reason);
}

std::string describe(const std::vector<KernelExit> &exits) {
    std::vector<std::string> lines;
    for (const KernelExit &exit : exits) {
        const char *how = exit.lowering == KernelExit::Lowering::Return  ? "return"
                          : exit.lowering == KernelExit::Lowering::Guard ? "guard"
                                                                         : "vote";
        lines.push_back(fmt::format("  exit at {}: {}; {}", exit.what, how, exit.reason));
    }
    return without_repeats(lines);
}

std::string describe_needs(const CompiledKernel &kernel) {
    std::vector<std::string> threads;
    for (const int extent : kernel.threads) {
        threads.push_back(extent == 0 ? "?" : fmt::to_string(extent));
    }
    return fmt::format("  {} threads, {}{} shared bytes, {} {}\n", fmt::join(threads, " x "),
                       kernel.shared_bytes, kernel.has_run_time_shared_bytes ? " + ?" : "",
                       kernel.bindings.size(),
                       kernel.bindings.size() == 1 ? "binding" : "bindings");
}

std::string describe(const KernelVariant &variant) {
    std::vector<std::string> lines;
    lines.reserve(variant.preconditions.size() + variant.accesses.size());
    if (!variant.features.empty()) {
        lines.push_back(fmt::format("    features: {}", fmt::join(variant.features, ", ")));
    }
    for (const std::string &precondition : variant.preconditions) {
        lines.push_back("    needs: " + precondition);
    }
    for (const MemoryAccess &access : variant.accesses) {
        lines.push_back(describe(access));
    }
    return without_repeats(lines);
}

}  // namespace

std::string summary(const CompiledKernel &kernel) {
    std::string text = fmt::format("kernel {}\n", kernel.name);
    for (const LaneGroups &vector : kernel.vectors) {
        text += fmt::format("  {} lanes: {}\n", vector.lanes, as_sum(vector.groups));
    }
    if (kernel.vectors.empty()) {
        text += "  no vectors\n";
    }
    text += kernel.device_api == DeviceAPI::Host ? "" : describe_needs(kernel);
    if (kernel.widened_by > 1) {
        text += fmt::format("  widened: a thread does the work of {}\n", kernel.widened_by);
    } else if (!kernel.not_widened_because.empty()) {
        text += fmt::format("  not widened: {}\n", kernel.not_widened_because);
    }
    if (kernel.uses_matrices) {
        text += "  cooperative matrices: used where the device has them\n";
    } else if (!kernel.no_matrices_because.empty()) {
        text += fmt::format("  no cooperative matrices: {}\n", kernel.no_matrices_because);
    }
    text += describe(kernel.exits);
    for (size_t i = 0; i < kernel.variants.size(); i++) {
        if (const std::string lines = describe(kernel.variants[i]); !lines.empty()) {
            text += fmt::format("  variant {}\n{}", i, lines);
        }
    }
    return text;
}

KernelVariant::~KernelVariant() {
    // A statement is let go only after its children have been taken hold of.
    for (std::vector<Stmt> pending{std::exchange(ir, {})}; !pending.empty();) {
        const Stmt next = std::move(pending.back());
        pending.pop_back();
        if (next.defined() && next.is_sole_reference()) {
            const std::vector<Stmt> children = children_of(next);
            pending.insert(pending.end(), children.begin(), children.end());
        }
    }
}

std::string ir_text(const KernelVariant &variant) {
    return to_text(variant.ir);
}

std::string spirv_text(const KernelVariant &variant) {
    return variant.spirv.empty() ? "" : disassemble_spirv(variant.spirv);
}

}  // namespace lanewise
