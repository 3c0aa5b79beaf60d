#include "ir/errors.h"
#include "lanewise/lanewise.h"

#include <charconv>
#include <fmt/ranges.h>

namespace lanewise {
namespace {

using Names = std::vector<std::string>;

void parse(const std::string &name, const std::string &text, int &value) {
    const char *end = text.data() + text.size();
    int parsed = 0;
    if (const auto [stop, error] = std::from_chars(text.data(), end, parsed);
        error != std::errc() || stop != end) {
        user_error("the option {} is {:?}. Give it a whole number.", name, text);
    }
    value = parsed;
}

void parse(const std::string &name, const std::string &text, bool &value) {
    // As a generator's own parameters are written, and as Python prints its constants.
    static const std::map<std::string, bool> words{{"true", true},   {"True", true},
                                                   {"1", true},      {"false", false},
                                                   {"False", false}, {"0", false}};
    const auto found = words.find(text);
    if (found == words.end()) {
        user_error("the option {} is {:?}. Give it true or false.", name, text);
    }
    value = found->second;
}

void parse(const std::string & /*name*/, const std::string &text, std::string &value) {
    value = text;
}

void parse(const std::string & /*name*/, const std::string &text, Names &value) {
    value = text.empty() ? Names() : split_string(text, ",");
}

}  // namespace

void Options::set(const std::string &name, const std::string &value) {
    Names known;
    visit_by_name([&](const char *member_name, auto &member) {
        known.emplace_back(member_name);
        if (name == member_name) {
            parse(name, value, member);
        }
    });
    if (std::find(known.begin(), known.end(), name) == known.end()) {
        user_error("there is no option {:?}. The options are {}.", name, fmt::join(known, ", "));
    }
}

}  // namespace lanewise
