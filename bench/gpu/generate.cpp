// Compiles the rows' pipelines into GROUP.a and lists them in GROUP.cpp, in the current folder.
// GROUP, the first argument, is "lanewise" or "halide". A regular expression may follow, and then
// only the rows that match it are compiled, by names like full/blur/plain/lanewise/x16.
#include "gpu/rows.h"
#include "workloads/algorithms.h"

#include <fmt/format.h>
#include <fmt/ostream.h>
#include <lanewise/lanewise.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <regex>

namespace lanewise::bench {
namespace {

using namespace Halide;

/// Nothing newer than AVX2, so that the runner can be copied to another machine.
Target portable_host() {
    const Target host = get_host_target();
    Target target(host.os, host.arch, host.bits, {Target::NoRuntime});
    for (const auto feature : {Target::SSE41, Target::AVX, Target::AVX2}) {
        target.set_feature(feature, host.has_feature(feature));
    }
    return target;
}

Target with_cuda(const Target &base) {
    return base.with_feature(Target::CUDA).with_feature(Target::CUDACapability80);
}

class Library {
public:
    explicit Library(std::string group) : group_(std::move(group)) {
        std::filesystem::create_directories(group_);
    }

    /// A pipeline that doesn't compile is listed as null, so that only its own rows fail.
    void add(const std::string &function, Definition definition, const Target &target) {
        if (!entries_.emplace(function, "nullptr").second) {
            return;
        }
        fmt::print(stderr, "compiling {}\n", function);
        try {
            definition.pipeline.compile_to_object(object_path(function), definition.arguments,
                                                  function, target);
            objects_.push_back(object_path(function));
            entries_[function] = function + "_argv";
            declarations_ += fmt::format("extern \"C\" int {}_argv(void **);\n", function);
        } catch (const Error &error) {
            fmt::print(stderr, "{}\n", error.what());
        }
    }

    void add_runtime(const Target &target) {
        compile_standalone_runtime(objects_.emplace_back(object_path("runtime")),
                                   target.without_feature(Target::NoRuntime));
    }

    void write() const {
        std::filesystem::remove(group_ + ".a");
        create_static_library(objects_, portable_host(), group_ + ".a");

        std::ofstream table;
        table.exceptions(std::ios::failbit | std::ios::badbit);
        table.open(group_ + ".cpp");
        fmt::print(table, "#include \"gpu/functions.h\"\n{}", declarations_);
        fmt::print(table, "const lanewise::bench::Functions lanewise::bench::{}_functions = {{\n",
                   group_);
        for (const auto &[function, entry] : entries_) {
            fmt::print(table, "    {{\"{}\", {}}},\n", function, entry);
        }
        fmt::print(table, "}};\n");
    }

private:
    std::string object_path(const std::string &name) const {
        return fmt::format("{}/{}.o", group_, name);
    }

    std::string group_;
    std::map<std::string, std::string> entries_;
    std::string declarations_;
    std::vector<std::string> objects_;
};

/// For each column, the number of elements that differ.
Definition comparison(Element element) {
    const ImageParam actual(halide_type(element), 2, "actual");
    const ImageParam expected(halide_type(element), 2, "expected");
    const RDom y(0, actual.height(), "y");
    const Var x("x");
    const Var thread("thread");
    Func differences("differences");
    differences(x) = sum(select(actual(x, y) == expected(x, y), 0, 1));
    differences.gpu_tile(x, thread, 64);
    return {Pipeline(differences), {actual, expected}};
}

void add_row(Library &library, const Row &row) {
    Recipe recipe;
    recipe.width = row.width;
    recipe.fixed_shape = row.has_fixed_shape();
    recipe.checked = row.setting == Setting::Checked;
    Definition definition = define(row.workload, recipe);
    const Target target =
        (row.back_end == BackEnd::Cuda ? with_cuda : with_vulkan)(portable_host());
    if (row.back_end == BackEnd::Lanewise) {
        enable(definition.pipeline, target);
    }
    library.add(row.function(), definition, target);
}

void add_reference(Library &library, const Workload &workload, Size size) {
    Recipe recipe;
    recipe.on_gpu = false;
    recipe.width = workload.algorithm == Algorithm::Matmul ? 8 : 16;
    library.add(reference_function(workload, size), define(workload, recipe), portable_host());
}

void generate(const std::string &group, const std::regex &filter) {
    const bool for_lanewise = group == "lanewise";
    Library library(group);
    for (const Size size : {Size::Full, Size::Small}) {
        for (const Workload &workload : workloads(size)) {
            for (const Row &row : rows_of(workload, size)) {
                if ((row.back_end == BackEnd::Lanewise) == for_lanewise &&
                    workload.algorithm != Algorithm::Copy &&
                    std::regex_search(fmt::format("{}/{}", to_string(size), row.name()), filter)) {
                    add_row(library, row);
                }
            }
            if (!for_lanewise) {
                add_reference(library, workload, size);
                library.add(comparison_function(workload.element), comparison(workload.element),
                            with_vulkan(portable_host()));
            }
        }
    }
    if (!for_lanewise) {
        library.add_runtime(with_cuda(with_vulkan(portable_host())));
    }
    library.write();
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char **argv) {
    const std::string group = argc == 2 || argc == 3 ? argv[1] : "";
    if (group != "lanewise" && group != "halide") {
        fmt::print(stderr, "usage: gpu_bench_generator lanewise|halide [ROWS]\n");
        return 2;
    }
    try {
        lanewise::bench::generate(group, std::regex(argc == 3 ? argv[2] : ""));
    } catch (const Halide::Error &error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    } catch (const std::exception &error) {
        fmt::print(stderr, "gpu_bench_generator: {}\n", error.what());
        return 1;
    }
    return 0;
}
