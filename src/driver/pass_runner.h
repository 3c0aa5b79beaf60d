#pragma once

#include "lanewise/compiled_kernel.h"
#include "spirv/emit_spirv.h"

#include <chrono>
#include <filesystem>
#include <functional>

namespace lanewise {

/// Holds one kernel on its way through the passes. Where LANEWISE_DUMP names a directory, the
/// kernel gets a folder there with its IR after each pass, its SPIR-V and the passes' times.
class PassRunner {
public:
    using Pass = std::function<Stmt(const Stmt &)>;
    using Checker = std::function<void(const Stmt &)>;

    PassRunner(const std::string &kernel_name, Stmt kernel);

    const Stmt &kernel() const { return kernel_; }

    void run(const std::string &name, const Pass &pass, const Checker &check = nullptr);

    /// Runs the last step. `check` sees the module after it has been dumped.
    Shader emit(const std::function<Shader(const Stmt &)> &print,
                const std::function<void(const std::vector<uint32_t> &)> &check);

    void dump_summary(const CompiledKernel &report) const;

    /// A runner that takes the next variant on from here.
    PassRunner fork();

private:
    using Clock = std::chrono::steady_clock;

    void dump_ir(const std::string &name);
    void dump_time(const std::string &name, Clock::time_point start) const;
    void dump(const std::string &file, std::string_view content, std::ios::openmode mode) const;

    Stmt kernel_;
    std::filesystem::path folder_;  // empty when nothing is dumped
    std::string variant_;
    int step_ = 0;
    int forks_ = 0;
};

/// `function` as a pass or a checker: it takes the kernel, and `arguments` follow.
template <typename Function, typename... Arguments>
auto with(Function function, Arguments &...arguments) {
    return [function, &arguments...](const auto &kernel) { return function(kernel, arguments...); };
}

}  // namespace lanewise
