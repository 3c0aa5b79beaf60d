#include "ir/errors.h"
#include "lanewise/lanewise.h"

#include <charconv>
#include <fmt/ranges.h>
#include <variant>

namespace lanewise {
namespace {

using Names = std::vector<std::string>;

/// The options that can be set from text. A row here brings a member of Options to generators, to
/// CMake and to Python.
const std::map<std::string, std::variant<int Options::*, Names Options::*>> named_options{
    {"disabled_passes", &Options::disabled_passes},
    {"host_lane_limit", &Options::host_lane_limit},
};

void parse(const std::string &name, const std::string &text, int &value) {
    const char *end = text.data() + text.size();
    int parsed = 0;
    if (const auto [stop, error] = std::from_chars(text.data(), end, parsed);
        error != std::errc() || stop != end) {
        user_error("the option {} is {:?}. Give it a whole number.", name, text);
    }
    value = parsed;
}

void parse(const std::string & /*name*/, const std::string &text, Names &value) {
    value = text.empty() ? Names() : split_string(text, ",");
}

}  // namespace

void Options::set(const std::string &name, const std::string &value) {
    const auto option = named_options.find(name);
    if (option == named_options.end()) {
        Names known;
        for (const auto &other : named_options) {
            known.push_back(other.first);
        }
        user_error("there is no option {:?}. The options are {}.", name, fmt::join(known, ", "));
    }
    std::visit([&](auto member) { parse(name, value, this->*member); }, option->second);
}

}  // namespace lanewise
