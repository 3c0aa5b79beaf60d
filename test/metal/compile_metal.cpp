#include "metal/compile_metal.h"

#include "printers/drivers.h"
#include "printers/paths.h"
#include "support/scratch.h"

#include <fmt/ranges.h>

#include <dlfcn.h>

#include <fstream>
#include <map>
#include <regex>
#include <sstream>

namespace lanewise::test {
namespace {

/// Turns what is particular to Metal's syntax into C++, a line at a time. Any other use of an
/// address space is left as it is, and so does not compile.
class Translator {
public:
    std::string translate(const std::string &source) {
        std::istringstream lines(source);
        std::string text;
        for (std::string line; std::getline(lines, line);) {
            // Most lines are plain arithmetic, and std::regex is slow.
            const auto has = [&](const char *part) { return line.find(part) != std::string::npos; };
            const bool is_special = has("kernel") || has("[[") || has("device") ||
                                    has("threadgroup") || has("constant");
            text += (is_special ? translate_line(line) : line) + "\n";
        }
        for (const auto &[name, arguments] : kernels_) {
            text += fmt::format("extern \"C\" void run_{0}(const stand_in::Host &own, const "
                                "stand_in::Inputs &inputs) {{ host = &own; {0}({1}); }}\n",
                                name, fmt::join(arguments, ", "));
        }
        return text;
    }

private:
    std::string translate_line(std::string line) {
        static const std::regex kernel(R"(^kernel void (\w+))"),
            attribute(R"(\[\[(\w+)(\(\d+\))?\]\])"),
            pointer(R"((const )?(?:volatile )?(device|threadgroup|constant) (\w+) \*)"),
            array(R"(^  threadgroup (\w+) (\w+)\[(\d+)\];)");
        if (std::smatch match; std::regex_search(line, match, kernel)) {
            kernels_.emplace_back().first = match[1];
        }
        for (std::sregex_iterator at(line.begin(), line.end(), attribute), end; at != end; ++at) {
            const std::smatch &match = *at;
            if (match[1] != "max_total_threads_per_threadgroup") {
                kernels_.back().second.push_back(
                    match.format(match[2].matched ? "bound_$1$2" : "input(inputs.$1)"));
            }
        }
        line = std::regex_replace(line, kernel, "static void $1");
        line = std::regex_replace(line, attribute, "");
        line = std::regex_replace(line, array, "auto $2 = threadgroup_array<$1>($3);");
        return std::regex_replace(line, pointer, "Pointer<Space::$2, $1$3> ");
    }

    /// Each with the arguments of its call.
    std::vector<std::pair<std::string, std::vector<std::string>>> kernels_;
};

void *load_library(const std::string &source, size_t number) {
    const Scratch scratch;
    const std::string stem = scratch.path / fmt::format("metal{}", number);
    std::ofstream(stem + ".cpp") << Translator().translate(source);
    run_compiler({"g++", "-std=c++20", "-nostdinc", "-nodefaultlibs", "-shared", "-fPIC",
                  "-fsigned-char", "-fno-gnu-unique", "-Wl,-Bsymbolic", "-ffp-contract=off",
                  "-fsanitize=signed-integer-overflow,integer-divide-by-zero,bounds",
                  "-fno-sanitize-recover=all", fmt::format("-D__METAL_VERSION__={}", metal_version),
                  "-I", std::filesystem::path(printer_tests_folder) / "../metal/include",
                  stem + ".cpp", "-lgcc", "-o", stem + ".so"});
    void *library = dlopen((stem + ".so").c_str(), RTLD_NOW);
    if (!library) {
        throw std::runtime_error(dlerror());
    }
    return library;
}

}  // namespace

stand_in::Entry compile_metal(const std::string &source, const std::string &name) {
    static std::map<std::pair<std::string, int>, void *> libraries;
    void *&library = libraries[{source, metal_version}];
    if (!library) {
        library = load_library(source, libraries.size());
    }
    void *entry = dlsym(library, ("run_" + name).c_str());
    if (!entry) {
        throw std::runtime_error("the source has no kernel " + name);
    }
    return reinterpret_cast<stand_in::Entry>(entry);
}

}  // namespace lanewise::test
