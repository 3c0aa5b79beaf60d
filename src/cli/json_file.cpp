#include "cli/json_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <fstream>
#include <set>

namespace lanewise::cli {

std::string to_text(const Json &json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json read_json(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file || std::filesystem::is_directory(path)) {
        throw std::runtime_error(
            fmt::format("{} can't be read: {}", path, std::strerror(file ? EISDIR : errno)));
    }
    constexpr int max_depth = 16;
    std::vector<std::set<std::string>> keys;
    const auto check = [&](int depth, Json::parse_event_t event, const Json &parsed) {
        if (depth > max_depth) {
            throw std::runtime_error(fmt::format("{} nests more than {} levels.", path, max_depth));
        }
        if (event == Json::parse_event_t::object_start) {
            keys.emplace_back();
        } else if (event == Json::parse_event_t::object_end) {
            keys.pop_back();
        } else if (event == Json::parse_event_t::key && !keys.back().insert(parsed).second) {
            throw std::runtime_error(fmt::format("{} has the key {} twice in one object. Keep one.",
                                                 path, parsed.dump()));
        }
        return true;
    };
    try {
        return Json::parse(file, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const Json::exception &error) {
        const std::string_view message = error.what();
        throw std::runtime_error(fmt::format("{} is not JSON in UTF-8: {}", path,
                                             message.substr(message.find(' ') + 1)));
    }
}

void Field::fail(const std::string &problem) const {
    throw std::runtime_error(fmt::format("{} {}.", place_, problem));
}

void Field::require_object() const {
    if (!value_.is_object()) {
        fail("has to be an object, in { }");
    }
}

void Field::allow_only(const std::vector<std::string> &keys) const {
    for (const auto &[key, value] : members()) {
        if (std::count(keys.begin(), keys.end(), key) == 0) {
            fail(fmt::format("has the key {:?}, and may have only {}", key, fmt::join(keys, ", ")));
        }
    }
}

std::optional<Field> Field::find(const std::string &key) const {
    require_object();
    return value_.contains(key) ? std::optional<Field>({value_.at(key), place_ + ": " + key})
                                : std::nullopt;
}

Field Field::at(const std::string &key) const {
    const std::optional<Field> field = find(key);
    if (!field) {
        fail(fmt::format("needs the key {:?}", key));
    }
    return *field;
}

std::vector<Field> Field::elements() const {
    if (!value_.is_array()) {
        fail("has to be a list, in [ ]");
    }
    std::vector<Field> fields;
    for (const Json &element : value_) {
        fields.emplace_back(element, fmt::format("{}[{}]", place_, fields.size()));
    }
    return fields;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
    require_object();
    std::vector<std::pair<std::string, Field>> fields;
    for (const auto &member : value_.items()) {
        fields.emplace_back(member.key(), Field(member.value(), place_ + ": " + member.key()));
    }
    return fields;
}

std::string Field::text() const {
    if (!value_.is_string() ||
        value_.get<std::string>().find_first_not_of(" \t\n") == std::string::npos) {
        fail("has to be text in quotes, and not blank");
    }
    return value_;
}

uint32_t Field::number(uint32_t least) const {
    if (!value_.is_number_unsigned() || value_ < least || value_ > UINT32_MAX) {
        fail(fmt::format("has to be a whole number of at least {}, without quotes", least));
    }
    return value_;
}

}  // namespace lanewise::cli
