#pragma once

#include "driver/pass.h"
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
    PassRunner(const std::string &kernel_name, Stmt kernel);

    const Stmt &kernel() const { return kernel_; }

    /// Runs those of `passes` that the device's profile has not disabled.
    void run(const PassList &passes, PassContext &context);

    void run(const std::string &name, const std::function<Stmt(const Stmt &)> &pass,
             const std::function<void(const Stmt &)> &verify = nullptr);

    /// Runs the last step. `verify` sees the module after it has been dumped.
    Shader emit(const std::function<Shader(const Stmt &)> &print,
                const std::function<void(const std::vector<uint32_t> &)> &verify);

    void dump_metal(const std::string &source) const;
    void dump_summary(const CompiledKernel &report) const;

    /// A runner that goes on from here, and whose files' names start with `prefix`.
    PassRunner fork(const std::string &prefix) const;

private:
    using Clock = std::chrono::steady_clock;

    void dump_ir(const std::string &name);
    void dump_time(const std::string &name, Clock::time_point start) const;
    void dump(const std::string &file, std::string_view content, std::ios::openmode mode) const;

    Stmt kernel_;
    std::filesystem::path folder_;  // empty when nothing is dumped
    std::string variant_;
    int step_ = 0;
};

}  // namespace lanewise
