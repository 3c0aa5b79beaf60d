#include "gpu/report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>
#include <set>
#include <tuple>

namespace lanewise::bench {
namespace {

using Json = nlohmann::ordered_json;
using LineKey = std::tuple<Algorithm, Setting, BackEnd>;

/// Results by width.
using Line = std::map<int, const Result *>;

const Result *fastest(const Line &line) {
    const Result *best = nullptr;
    for (const auto &[width, result] : line) {
        if (result->call && (best == nullptr || result->call->median < best->call->median)) {
            best = result;
        }
    }
    return best;
}

/// CUDA's best with constant sizes, which is what every setting but the round trip is held to.
const Result *baseline(const std::map<LineKey, Line> &lines, const Row &row) {
    const Setting setting = row.setting == Setting::RoundTrip ? row.setting : Setting::Fixed;
    const auto line = lines.find({row.workload.algorithm, setting, BackEnd::Cuda});
    return line != lines.end() ? fastest(line->second) : nullptr;
}

std::string cell(const std::optional<Timing> &timing) {
    return timing ? fmt::format("{:.4g}", timing->median) : "";
}

Json to_json(const std::optional<Timing> &timing) {
    if (!timing) {
        return nullptr;
    }
    return {{"median", timing->median},
            {"least", timing->least},
            {"most", timing->most},
            {"samples", timing->samples}};
}

}  // namespace

void print_table(const std::vector<Result> &results) {
    std::map<LineKey, Line> lines;
    std::set<int> widths;
    for (const Result &result : results) {
        const Row &row = result.row;
        lines[{row.workload.algorithm, row.setting, row.back_end}][row.width] = &result;
        widths.insert(row.width);
    }

    fmt::print("\nMilliseconds a call at each width. Then, at the best width: milliseconds on the\n"
               "device, GB/s, and the time of a call over that of CUDA's best.\n\n{:29}",
               "");
    for (const int width : widths) {
        fmt::print("{:>8}", fmt::format("x{}", width));
    }
    fmt::print(" |{:>8}{:>7}{:>7}\n", "device", "GB/s", "/CUDA");
    for (const auto &[key, line] : lines) {
        const Row &row = line.begin()->second->row;
        fmt::print("{:9}{:11}{:9}", row.workload.name, to_string(row.setting),
                   to_string(row.back_end));
        for (const int width : widths) {
            const Result *result = line.count(width) > 0 ? line.at(width) : nullptr;
            fmt::print(" {:>7}", !result ? "" : result->call ? cell(result->call) : "FAILED");
        }
        if (const Result *best = fastest(line)) {
            fmt::print(" | {:>7}{:7.1f}", cell(best->device), best->gigabytes_per_second());
            if (const Result *cuda = baseline(lines, row)) {
                fmt::print("{:7.2f}", best->call->median / cuda->call->median);
            }
        }
        fmt::print("\n");
    }
    for (const Result &result : results) {
        if (!result.error.empty()) {
            fmt::print("FAILED {}: {}\n", result.row.name(), result.error);
        }
    }
}

void write_json(std::ostream &stream, const Machine &machine, Size size,
                const std::vector<Result> &results) {
    Json rows = Json::array();
    for (const Result &result : results) {
        const Row &row = result.row;
        rows.push_back({{"workload", row.workload.name},
                        {"setting", to_string(row.setting)},
                        {"back_end", to_string(row.back_end)},
                        {"width", row.width},
                        {"call_ms", to_json(result.call)},
                        {"device_ms", to_json(result.device)},
                        {"gb_per_s", result.call ? Json(result.gigabytes_per_second()) : Json()},
                        {"error", result.error.empty() ? Json() : Json(result.error)}});
    }
    const Json report = {{"card", machine.card},
                         {"driver", machine.driver},
                         {"cuda", machine.cuda.empty() ? Json() : Json(machine.cuda)},
                         {"size", to_string(size)},
                         {"rows", rows}};
    stream << report.dump(1, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace lanewise::bench
