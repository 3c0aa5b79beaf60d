#include "runtime/settings.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "runtime/error.h"

namespace lanewise::runtime {
namespace {

class SettingsReader {
public:
    SettingsReader(SettingsFromCode code, bool uses_environment)
        : unread_(std::move(code)), uses_environment_(uses_environment) {}

    std::string text(const std::string &name) {
        known_ += (known_.empty() ? "" : ", ") + name;
        if (auto given = unread_.extract(name)) {
            source_ = "the setting \"" + name + "\"";
            return given.mapped();
        }
        source_ = "LANEWISE_" + name;
        std::transform(source_.begin(), source_.end(), source_.begin(), [](unsigned char letter) {
            return static_cast<char>(std::toupper(letter));
        });
        const char *value = uses_environment_ ? std::getenv(source_.c_str()) : nullptr;
        return value != nullptr ? value : "";
    }

    std::optional<bool> flag(const std::string &name) {
        const std::string value = text(name);
        if (!value.empty() && value != "0" && value != "1") {
            fail(source_, " is \"", value, "\"; set it to 0 or 1");
        }
        return value.empty() ? std::nullopt : std::optional(value == "1");
    }

    std::optional<uint64_t> number(const std::string &name, const char *unit) {
        const std::string value = text(name);
        if (value.empty()) {
            return std::nullopt;
        }
        uint32_t result = 0;
        const char *const last = value.data() + value.size();
        const auto [end, error] = std::from_chars(value.data(), last, result);
        if (error != std::errc() || end != last) {
            fail(source_, " is \"", value, "\"; set it to a whole number of ", unit);
        }
        return result;
    }

    void refuse_the_rest() const {
        if (!unread_.empty()) {
            fail("there is no setting \"", unread_.begin()->first, "\". The settings are ", known_);
        }
    }

private:
    SettingsFromCode unread_;
    bool uses_environment_;
    std::string known_;
    std::string source_;  // of the latest value, for messages
};

Settings read_all(SettingsReader reader) {
    Settings settings;
    settings.device = reader.text("device");
    settings.cache_mb = reader.number("cache_mb", "mebibytes");
    settings.submission_threads = reader.number("submission_threads", "threads");
    settings.robust = reader.flag("robust");
    settings.spin = reader.flag("spin");
    settings.fused_multiply_add = reader.flag("fused_multiply_add");
    settings.profile = reader.flag("profile").value_or(false);
    settings.direct_copies = reader.flag("direct_copies").value_or(true);
    settings.push_descriptors = reader.flag("push_descriptors").value_or(true);
    reader.refuse_the_rest();
    return settings;
}

}  // namespace

Settings Settings::read(const SettingsFromCode &code) {
    return read_all({code, true});
}

void Settings::check(const std::string &name, const std::string &value) {
    read_all({{{name, value}}, false});
}

}  // namespace lanewise::runtime
