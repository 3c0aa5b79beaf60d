#include "cli/host_values.h"

#include "audit/spec_value.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace lanewise::cli {
namespace {

template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text) {
    const bool is_hex = text.substr(0, 2) == "0x";
    const char *end = text.data() + text.size();
    Integer value = 0;
    const auto result =
        std::from_chars(text.data() + (is_hex ? 2 : 0), end, value, is_hex ? 16 : 10);
    return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

std::array<uint32_t, 3> parse_local_size(const std::string &text) {
    std::array<uint32_t, 3> size{};
    size_t start = 0;
    for (size_t d = 0; d < 3 && start <= text.size(); d++) {
        const size_t end = d < 2 ? std::min(text.find(',', start), text.size()) : text.size();
        size[d] = parse_integer<uint32_t>(text.substr(start, end - start)).value_or(0);
        start = end + 1;
    }
    if (std::count(size.begin(), size.end(), 0U) != 0) {
        throw std::invalid_argument("--local-size takes three positive numbers, such as 16,4,1, "
                                    "not \"" +
                                    text + "\".");
    }
    return size;
}

std::optional<SpecValue> parse_value(const std::string &text) {
    if (text == "true" || text == "false") {
        return text == "true";
    }
    if (const auto integer = parse_integer<int64_t>(text)) {
        return *integer;
    }
    char *end = nullptr;
    const double real = std::strtod(text.c_str(), &end);
    return text.empty() || *end != 0 ? std::nullopt : std::optional<SpecValue>(real);
}

bool is_name(const std::string &key) {
    return !key.empty() && key.find_first_of("0123456789+- ") != 0;
}

}  // namespace

bool add_constant(AuditOptions &options, const std::string &key, const SpecValue &value) {
    if (const auto id = parse_integer<uint32_t>(key)) {
        return auditing::is_same_value(options.spec.emplace(*id, value).first->second, value);
    }
    return is_name(key) &&
           auditing::is_same_value(options.spec_by_name.emplace(key, value).first->second, value);
}

AuditOptions parse_options(const HostArguments &arguments) {
    AuditOptions options;
    if (arguments.local_size) {
        options.local_size = parse_local_size(*arguments.local_size);
    }
    for (const std::string &text : arguments.spec) {
        const size_t sign = text.find('=');
        const std::string key = text.substr(0, sign);
        const auto value = parse_value(sign == std::string::npos ? "" : text.substr(sign + 1));
        if (!value || !(is_name(key) || parse_integer<uint32_t>(key))) {
            throw std::invalid_argument("--spec takes a constant's id or name and a number, true "
                                        "or false, such as 3=64, not \"" +
                                        text + "\".");
        }
        if (!add_constant(options, key, *value)) {
            throw std::invalid_argument("--spec gives constant " + key + " two different values.");
        }
    }
    return options;
}

AuditOptions overlay(AuditOptions options, const AuditOptions &over) {
    options.local_size = over.local_size ? over.local_size : options.local_size;
    for (const auto &[id, value] : over.spec) {
        options.spec[id] = value;
    }
    for (const auto &[name, value] : over.spec_by_name) {
        options.spec_by_name[name] = value;
    }
    return options;
}

void require_names_used(const AuditOptions &flags,
                        const std::vector<std::vector<std::string>> &remarks) {
    for (const auto &[name, value] : flags.spec_by_name) {
        const std::string remark = auditing::remark_on_unused(name);
        const auto lacks_it = [&](const std::vector<std::string> &of_module) {
            return std::count(of_module.begin(), of_module.end(), remark) != 0;
        };
        if (!remarks.empty() && std::all_of(remarks.begin(), remarks.end(), lacks_it)) {
            throw std::invalid_argument(
                fmt::format("--spec takes a constant's id or name, and no module has one named "
                            "{:?}. An optimizer may have stripped the names.",
                            name));
        }
    }
}

}  // namespace lanewise::cli
