#include "gpu/rows.h"

#include <fmt/format.h>

#include <array>

namespace lanewise::bench {
namespace {

bool streams(Algorithm algorithm) {
    return algorithm == Algorithm::Scale || algorithm == Algorithm::Brighten ||
           algorithm == Algorithm::Blur || algorithm == Algorithm::Gray;
}

bool can_run(const Row &row) {
    switch (row.back_end) {
    case BackEnd::Lanewise:
        return true;
    case BackEnd::Vulkan:
        return row.width <= halide_vulkan_width_limit && row.setting != Setting::Checked;
    case BackEnd::Cuda:
        return row.size == Size::Full && row.setting != Setting::Checked;
    }
    return false;
}

/// Most combinations would only make the run longer.
bool is_of_interest(const Row &row) {
    const Algorithm algorithm = row.workload.algorithm;
    if (is_everyday(algorithm)) {
        return row.setting == Setting::Plain && (row.back_end == BackEnd::Lanewise ||
                                                 (row.back_end == BackEnd::Cuda && row.width == 1));
    }
    if (algorithm == Algorithm::Staged) {
        return row.back_end == BackEnd::Lanewise &&
               (row.setting == Setting::Fixed || row.setting == Setting::Checked);
    }
    const bool usual_width = row.width == 4 || row.width == 16;
    switch (row.setting) {
    case Setting::Fixed:
        return algorithm != Algorithm::Copy || row.back_end != BackEnd::Vulkan;
    case Setting::Checked:
        return (algorithm == Algorithm::Scale && row.width <= 4) ||
               (algorithm == Algorithm::Brighten && row.width == 16);
    case Setting::RoundTrip:
        return algorithm == Algorithm::Scale && row.width == 4;
    case Setting::Plain:
        return streams(algorithm) && (row.back_end == BackEnd::Lanewise ||
                                      (row.back_end == BackEnd::Cuda && usual_width));
    case Setting::OddStride:
    case Setting::Crop:
        return streams(algorithm) && row.back_end == BackEnd::Lanewise && usual_width;
    }
    return false;
}

}  // namespace

bool Row::has_fixed_shape() const {
    return setting == Setting::Fixed || setting == Setting::Checked ||
           setting == Setting::RoundTrip;
}

std::string Row::name() const {
    return fmt::format("{}/{}/{}/x{}", workload.name, to_string(setting), to_string(back_end),
                       width);
}

std::string Row::function() const {
    return fmt::format("{}_{}_x{}_{}{}", to_string(back_end), workload.name, width,
                       has_fixed_shape() ? to_string(size) : "plain",
                       setting == Setting::Checked ? "_checked" : "");
}

std::vector<Row> rows_of(const Workload &workload, Size size) {
    std::vector<Row> rows;
    for (const BackEnd back_end : {BackEnd::Lanewise, BackEnd::Cuda, BackEnd::Vulkan}) {
        for (const Setting setting : {Setting::Fixed, Setting::Checked, Setting::RoundTrip,
                                      Setting::Plain, Setting::OddStride, Setting::Crop}) {
            for (const int width : workload.widths) {
                const Row row{workload, setting, back_end, width, size};
                if (can_run(row) && is_of_interest(row)) {
                    rows.push_back(row);
                }
            }
        }
    }
    return rows;
}

std::string reference_function(const Workload &workload, Size size) {
    return fmt::format("cpu_{}_{}", workload.name, to_string(size));
}

std::string comparison_function(Element element) {
    return element == Element::UInt8 ? "vulkan_compare_bytes" : "vulkan_compare_floats";
}

const char *to_string(BackEnd back_end) {
    return std::array{"lanewise", "vulkan", "cuda"}.at(static_cast<size_t>(back_end));
}

const char *to_string(Setting setting) {
    return std::array{"fixed", "checked", "round_trip", "plain", "odd_stride", "crop"}.at(
        static_cast<size_t>(setting));
}

const char *to_string(Size size) {
    return size == Size::Full ? "full" : "small";
}

}  // namespace lanewise::bench
