// Times Lanewise beside Halide's own GPU back ends. docs/performance.md describes the method.
#include "gpu/functions.h"
#include "gpu/report.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <regex>

namespace lanewise::bench {
namespace {

struct Flags {
    std::string filter;
    std::string size;
    std::string json;
};

std::regex parse_filter(const std::string &filter) {
    try {
        return std::regex(filter);
    } catch (const std::regex_error &error) {
        throw std::runtime_error(
            fmt::format("--filter is no regular expression: {}", error.what()));
    }
}

std::vector<Row> choose_rows(const std::regex &filter, Size size, const Machine &machine) {
    std::vector<Row> rows;
    for (const Workload &workload : workloads(size)) {
        for (const Row &row : rows_of(workload, size)) {
            if (std::regex_search(row.name(), filter) &&
                (workload.algorithm == Algorithm::Copy || was_generated(row.function())) &&
                (row.back_end != BackEnd::Cuda || !machine.cuda.empty())) {
                rows.push_back(row);
            }
        }
    }
    if (rows.empty()) {
        throw std::runtime_error("--filter matches no row. Rows have names like "
                                 "blur/plain/lanewise/x16");
    }
    return rows;
}

/// Whether all of Lanewise's rows ran and were right.
bool run(const Flags &flags) {
    const std::regex filter = parse_filter(flags.filter);
    const Machine machine = describe_machine();
    const bool small = flags.size.empty() ? machine.is_software : flags.size == "small";
    const Size size = small ? Size::Small : Size::Full;
    const std::vector<Row> rows = choose_rows(filter, size, machine);

    std::ofstream json;
    const auto check_json = [&] {
        if (!json.flush()) {
            throw std::runtime_error("can't write " + flags.json);
        }
    };
    if (!flags.json.empty()) {
        json.open(flags.json);
        check_json();
    }

    fmt::print("{}, {}; {} size\n", machine.card, machine.driver, to_string(size));
    const std::vector<Result> results = measure(rows);
    print_table(results);
    if (json.is_open()) {
        write_json(json, machine, size, results);
        check_json();
        fmt::print("\nWrote {}\n", flags.json);
    }
    return std::all_of(results.begin(), results.end(), [](const Result &result) {
        return result.error.empty() || result.row.back_end != BackEnd::Lanewise;
    });
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char **argv) {
    lanewise::bench::Flags flags;
    CLI::App app(
        "Times Lanewise beside Halide's Vulkan and CUDA back ends, and checks each output.");
    app.add_option("--filter", flags.filter,
                   "Run the rows whose names, like blur/plain/lanewise/x16, hold a match for this "
                   "regular expression");
    app.add_option("--size", flags.size,
                   "By default small on a software driver, and otherwise full")
        ->check(CLI::IsMember({"full", "small"}));
    app.add_option("--json", flags.json, "Write the results to this file");
    CLI11_PARSE(app, argc, argv);

    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        return lanewise::bench::run(flags) ? 0 : 1;
    } catch (const std::exception &error) {
        fmt::print(stderr, "gpu_bench: {}\n", error.what());
        return 1;
    }
}
