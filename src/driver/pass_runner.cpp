#include "driver/pass_runner.h"

#include "ir/errors.h"
#include "ir/text.h"

#include <atomic>
#include <fstream>

namespace lanewise {
namespace {

constexpr char times_file[] = "times.txt";

/// The number keeps the folders of one process apart, so the name may lose characters.
std::string folder_name(const std::string &kernel_name) {
    static std::atomic<int> kernels{0};
    std::string safe = kernel_name.substr(0, 64);
    for (char &c : safe) {
        const bool plain =
            (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
        c = plain ? c : '_';
    }
    return fmt::format("{:03}_{}", kernels++, safe);
}

}  // namespace

PassRunner::PassRunner(const std::string &kernel_name, Stmt kernel) : kernel_(std::move(kernel)) {
    const std::string directory = get_env_variable("LANEWISE_DUMP");
    if (directory.empty()) {
        return;
    }
    folder_ = std::filesystem::path(directory) / folder_name(kernel_name);
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    if (error) {
        user_error("can't create {}: {}. Set LANEWISE_DUMP to a directory that can be written.",
                   folder_.string(), error.message());
    }
    dump(times_file, "", std::ios::trunc);
    dump_ir("input");
}

void PassRunner::run(const PassList &passes, PassContext &context) {
    for (const Pass &pass : passes) {
        if (pass.kind != Pass::Lowering && context.device.disabled_passes.count(pass.name) != 0) {
            continue;
        }
        if ((pass.kind == Pass::Workaround && context.device.workarounds.count(pass.name) == 0) ||
            (pass.applies && !pass.applies(context))) {
            continue;
        }
        std::function<void(const Stmt &)> verify;
        if (pass.verify) {
            verify = [&](const Stmt &kernel) { pass.verify(kernel, context); };
        }
        run(
            pass.name, [&](const Stmt &kernel) { return pass.run(kernel, context); }, verify);
    }
}

void PassRunner::run(const std::string &name, const std::function<Stmt(const Stmt &)> &pass,
                     const std::function<void(const Stmt &)> &verify) {
    const Clock::time_point start = Clock::now();
    kernel_ = pass(kernel_);
    dump_time(name, start);
    dump_ir(name);
    if (verify) {
        const Clock::time_point verify_start = Clock::now();
        verify(kernel_);
        dump_time(name + ".check", verify_start);
    }
}

Shader PassRunner::emit(const std::function<Shader(const Stmt &)> &print,
                        const std::function<void(const std::vector<uint32_t> &)> &verify) {
    const Clock::time_point start = Clock::now();
    Shader shader = print(kernel_);
    const std::vector<uint32_t> &spirv = shader.spirv;
    dump_time("emit", start);
    dump(variant_ + "spv",
         {reinterpret_cast<const char *>(spirv.data()), spirv.size() * sizeof(uint32_t)},
         std::ios::trunc);

    const Clock::time_point verify_start = Clock::now();
    verify(spirv);
    dump_time("emit.check", verify_start);
    return shader;
}

void PassRunner::dump_metal(const std::string &source) const {
    dump(variant_ + "metal", source, std::ios::trunc);
}

void PassRunner::dump_summary(const CompiledKernel &report) const {
    if (!folder_.empty()) {
        dump("summary.txt", summary(report), std::ios::trunc);
    }
}

PassRunner PassRunner::fork(const std::string &prefix) const {
    PassRunner runner = *this;
    runner.variant_ = prefix;
    return runner;
}

void PassRunner::dump_ir(const std::string &name) {
    if (!folder_.empty()) {
        dump(fmt::format("{}{:02}_{}.stmt", variant_, step_++, name), to_text(kernel_),
             std::ios::trunc);
    }
}

void PassRunner::dump_time(const std::string &name, Clock::time_point start) const {
    const std::chrono::duration<double, std::milli> time = Clock::now() - start;
    dump(times_file, fmt::format("{:10.3f} ms  {}{}\n", time.count(), variant_, name),
         std::ios::app);
}

void PassRunner::dump(const std::string &file, std::string_view content,
                      std::ios::openmode mode) const {
    if (folder_.empty()) {
        return;
    }
    std::ofstream stream(folder_ / file, std::ios::binary | mode);
    if (!(stream << content << std::flush)) {
        user_error("can't write {}. Set LANEWISE_DUMP to a directory that can be written.",
                   (folder_ / file).string());
    }
}

}  // namespace lanewise
