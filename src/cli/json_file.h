#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

namespace lanewise::cli {

using Json = nlohmann::ordered_json;

/// With two spaces a level, and U+FFFD for bytes that are not UTF-8.
std::string to_text(const Json &json);

/// It may have comments. Throws if it can't be read, or if an object has a key twice.
Json read_json(const std::string &path);

/// A value in a user's file. Each accessor throws, naming the place, if the value is something
/// else.
class Field {
public:
    Field(const Json &value, std::string place) : value_(value), place_(std::move(place)) {}

    const Json &json() const { return value_; }
    const std::string &place() const { return place_; }
    [[noreturn]] void fail(const std::string &problem) const;

    void allow_only(const std::vector<std::string> &keys) const;
    std::optional<Field> find(const std::string &key) const;
    Field at(const std::string &key) const;

    std::vector<Field> elements() const;
    std::vector<std::pair<std::string, Field>> members() const;
    std::string text() const;
    uint32_t number(uint32_t least) const;

private:
    void require_object() const;

    const Json &value_;
    std::string place_;
};

}  // namespace lanewise::cli
